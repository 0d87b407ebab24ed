import json
import re
from zipfile import ZipFile

import pytest

from ces_mcp import Client
from ces_mcp.emulator import Emulator, Fault
from ces_mcp.emulator.search.sample import CANDIDATE, QUERY_SET
from tests.support.clients import run_cli
from tests.support.google_clients import serving
from tests.support.reporting import GOOD_RUN, command
from tests.support.results import golden, outcome, plant_run, says, turn, use
from tests.support.samples import APP, LOCATION

PHONE, OTHER_PHONE, EMAIL, CARD = "415-555-0132", "415-555-0177", "customer@example.com", 4111111111111111
PRIVATE = re.compile(r"555.?01\d\d|example\\?\.com|4111")
SERVER = re.compile(r"//127\.0\.0\.1\\?:\d+")


@pytest.fixture
def private():
    """A run with personal details wherever words can be, after a run that passed."""
    emulator = Emulator(sample=False, run_seconds=0)
    steps = [{"userInput": {"text": f"I am {EMAIL}"}}]
    for id_, name in (("call", f"Call {PHONE}"), ("reply", "Reply"), ("broken", "Broken")):
        emulator.put(
            {"name": f"{APP}/evaluations/{id_}", "displayName": name, "golden": {"turns": [{"steps": steps}]}}
        )
    pattern = {"$matchType": "regexp", "$matchValue": r"^\d+$"}
    expected, observed = use("t", phone=PHONE, card=pattern), use("t", phone=OTHER_PHONE, card=CARD)
    error = {"errorType": "RUNTIME_FAILURE", "errorMessage": f"No account {CARD} for {EMAIL}."}
    results = [
        ("call", golden(turn(outcome("FAIL", {"toolCall": expected}, observedToolCall=observed)))),
        (
            "reply",
            golden(
                turn(says(f"Ring {PHONE} in 2 days.", f"Ring {OTHER_PHONE} in 2 days.", "PASS")),
                status="PASS",
            ),
        ),
        ("broken", {"executionState": "ERROR", "errorInfo": error}),
    ]
    plant_run(emulator, "old", [(id_, results[1][1]) for id_, _ in results], day=19)
    plant_run(emulator, "run", results, displayName=f"For {EMAIL}", initiatedBy="editor@example.com")
    return emulator


def details_in(text):
    """Outputs name the test's server, whose port may be 41117."""
    return PRIVATE.findall(SERVER.sub("", text))


def text_of(path):
    if path.suffix != ".zip":
        return path.read_text()
    with ZipFile(path) as archive:
        return "".join(archive.read(name).decode() for name in archive.namelist())


@pytest.mark.parametrize("from_a_snapshot", [False, True])
@pytest.mark.parametrize(
    "arguments",
    [
        "gate RUN --baseline old --junit out.xml --markdown out.md --html out.html",
        "gate RUN --json",
        "report RUN -o out.html",
        "snapshot RUN -o out.zip",
    ],
)
def test_every_output_is_masked(private, tmp_path, monkeypatch, arguments, from_a_snapshot):
    monkeypatch.chdir(tmp_path)
    if from_a_snapshot:
        command(private, "snapshot", "run", "-o", "saved.zip")
    words = arguments.replace("RUN", "saved.zip" if from_a_snapshot else "run").split()

    def outputs(*flags):
        done = command(private, *words, *flags)
        printed = [done.output] if words[0] == "gate" else []
        return done.exit_code, [*printed, *map(text_of, sorted(tmp_path.glob("out.*")))]

    (code, plain), (masked_code, masked) = outputs(), outputs("--redact")
    assert masked_code == code != 2
    assert all(map(details_in, plain))
    assert [details_in(text) for text in masked] == [[]] * len(plain)


def test_findings_survive(private):
    summary = json.loads(command(private, "gate", "run", "--json", "--redact").stdout)["summary"]
    details = {cause["cause"]: cause["example"]["detail"] for cause in summary["causes"]}
    masks = re.fullmatch(
        r"phone: expected '(\[number \d\])', got '(\[number \d\])'", details["wrong_tool_arguments"]
    )
    (note,) = summary["notes"]
    assert (
        note["example"]["detail"] == f"The reply passed, but says {masks[2]} where {masks[1]} was expected."
    )


def test_the_sample_loses_only_its_authors(tmp_path):
    def diagnosis(*flags):
        run_cli("snapshot", "latest", "--demo", "-o", tmp_path / "run.zip", *flags)
        return run_cli("diagnose", tmp_path / "run.zip", "--json").stdout

    plain, masked = diagnosis(), diagnosis("--redact")
    assert "[author " in masked
    assert re.sub(r"\[author \d\]", "", masked) == re.sub(r"[\w.-]+@example\.com", "", plain)


def test_names_and_pages_work_with_long_numbers(emulator):
    emulator.quirks.project_number = "123456789012"
    arguments = ("gate", "latest", "--baseline", GOOD_RUN, "--json")
    plain, masked = command(emulator, *arguments), command(emulator, *arguments, "--redact")
    assert (masked.exit_code, masked.stdout) == (1, plain.stdout)


def test_a_name_is_given_as_it_is_written(private):
    assert command(private, "gate", f"For {EMAIL}", "--redact").exit_code == 1


@pytest.mark.parametrize("path", ["/results", "/evaluationRuns", "/evaluations/call$"])
def test_googles_errors_are_masked(private, tmp_path, path):
    private.inject(Fault(path=path, status=403, message=f"{EMAIL} may not read this."))
    done = command(private, "gate", "run", "--redact", "--junit", tmp_path / "j")
    assert "[email 1] may not read this." in " ".join(done.output.split())
    assert not details_in(done.output + "".join(map(text_of, tmp_path.iterdir())))


def test_a_search_report_is_masked(emulator, tmp_path):
    for query in list(emulator.state.store.members(f"{QUERY_SET}/sampleQueries")):
        emulator.put(query | {"queryEntry": query["queryEntry"] | {"query": f"orders of {EMAIL}"}})
    start = ("--start", "--allow-write", "--query-set", QUERY_SET, "--min", "docNdcg.top10=0")
    config = emulator.get(CANDIDATE)["evaluationSpec"]["searchRequest"]["servingConfig"]
    done = command(emulator, "gate", *start, "--serving-config", config, "--redact", "--html", tmp_path / "h")
    assert done.exit_code == 0, done.output
    assert all("orders of [email 1]" in text for text in (done.stdout, (tmp_path / "h").read_text()))


async def test_a_clients_cache_carries_nothing_across(private):
    with serving(private) as url:
        options = {"app": APP, "endpoint": url, "access_token": "test-token", "read_quota": 0}
        for order in ([False, True], [True, False]):
            async with Client(**options) as ces:
                for redact in order:
                    causes = (await ces.gate("run", redact=redact)).summary.causes
                    assert (OTHER_PHONE in str(causes), "[number" in str(causes)) == (not redact, redact)


async def test_the_variable_reaches_a_client(tmp_path, monkeypatch):
    monkeypatch.setenv("CES_MCP_REDACT", "1")
    async with Client(demo=True) as ces:
        await ces.report("latest", tmp_path / "out.html")
        await ces.snapshot("latest", tmp_path / "out.zip")
    assert [("[author " in text, "@example" in text) for text in map(text_of, tmp_path.iterdir())] == [
        (True, False)
    ] * 2


def test_a_run_that_fails_to_begin_is_masked(private):
    failed = {
        "name": f"{LOCATION}/operations/o",
        "done": True,
        "metadata": {"evaluationRun": f"{APP}/evaluationRuns/run"},
    }
    private.put(private.get(f"{APP}/evaluationRuns/run") | {"state": "QUEUED"})
    private.inject(Fault(method="POST", status=200, body=json.dumps(failed)))
    private.inject(
        Fault(
            path="/operations/o",
            status=200,
            body=json.dumps(failed | {"error": {"code": 7, "message": f"Not for {EMAIL}."}}),
        )
    )
    done = command(private, "gate", "--start", "--allow-write", "--evaluation", "Reply", "--redact")
    assert (done.exit_code, "Not for [email 1]." in done.stdout) == (3, True)


@pytest.mark.parametrize("name", [f"Retry 1 of run {EMAIL}", f"Retry 2 of run {PHONE}"])
def test_a_run_named_like_a_retry_is_masked(private, tmp_path, name):
    private.state.store.update(f"{APP}/evaluationRuns/run", displayName=name)
    done = command(private, "gate", "run", "--redact", "--markdown", tmp_path / "m", "--html", tmp_path / "h")
    assert details_in(done.output + text_of(tmp_path / "m") + text_of(tmp_path / "h")) == []


def test_what_the_gate_says_on_the_way_is_masked(emulator):
    selection = ("--start", "--allow-write", "--evaluation", "Greeting")
    command(emulator, "gate", *selection, "--channel", "audio", "--display-name", f"For {EMAIL}")
    done = command(emulator, "gate", *selection, "--baseline", "previous", "--redact")
    assert ("Taking the set-up of For [email 1]" in done.stderr, details_in(done.output)) == (True, [])


async def test_the_variable_reaches_a_clients_search_report(emulator, tmp_path, monkeypatch):
    monkeypatch.setenv("CES_MCP_REDACT", "1")
    for query in list(emulator.state.store.members(f"{QUERY_SET}/sampleQueries")):
        emulator.put(query | {"queryEntry": query["queryEntry"] | {"query": f"orders of {EMAIL}"}})
    config = emulator.get(CANDIDATE)["evaluationSpec"]["searchRequest"]["servingConfig"]
    with serving(emulator) as url:
        async with Client(
            app=APP, endpoint=url, access_token="test-token", read_quota=0, allow_write=True
        ) as ces:
            await ces.gate(start=True, query_set=QUERY_SET, serving_config=config, min=["docNdcg.top10=0"])
            await ces.search_report(output=tmp_path / "h")
    assert ("orders of [email 1]" in text_of(tmp_path / "h"), EMAIL in text_of(tmp_path / "h")) == (
        True,
        False,
    )
