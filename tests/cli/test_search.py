import json

import pytest

from ces_mcp import Client
from ces_mcp.emulator import Emulator, Fault
from ces_mcp.emulator.search.corpus import LOCATION, uri_of
from ces_mcp.emulator.search.sample import BASELINE, CANDIDATE
from ces_mcp.emulator.state import PROJECT_ID
from ces_mcp.names import id_of
from tests.support.clients import run_cli
from tests.support.google_clients import serving
from tests.support.samples import writes
from tests.support.search import plant_app

EU = LOCATION.replace("global", "eu")
QUERIES = f"Question,Link\ncustoms duty,{uri_of('international')}\nlogin,passwords\nboots size,/sizing\n"
EVALUATE = ("search", "evaluate", "My queries.csv", "--allow-write", "--search-app")
BOTH = ("--serving-config", "default_search,tuned_search")


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "My queries.csv").write_text(QUERIES)
    return tmp_path / "My queries.csv"


@pytest.fixture
def command(emulator):
    with serving(emulator) as url:
        env = {"CES_MCP_ACCESS_TOKEN": "t", "CES_MCP_PROJECT": PROJECT_ID, "CES_MCP_READ_QUOTA": "0"}
        yield lambda *arguments, **options: run_cli(*arguments, "--endpoint", url, env=env, **options)


def written(emulator):
    return [id_of(request.path) for request in writes(emulator)]


def test_apps(command):
    rows = [line.split() for line in command("search", "apps").stdout.splitlines()]
    assert ["help-centre", "global", "help-articles", "default_search", "yes"] in rows
    assert json.loads(command("search", "apps", "--json").stdout) == json.loads(
        command("call", "list_search_apps").stdout
    )
    assert "no search app" in command("search", "apps", "--project", "other").stdout
    assert "--project (CES_MCP_PROJECT)" in command("search", "apps", "--project", "a/b").stderr


def test_one_configuration_gives_a_summary_whatever_form_the_targets_have(command):
    done = command(*EVALUATE, "Help centre", "--serving-config", "tuned_search", "--probe", "--json")
    summary = json.loads(done.stdout)
    assert done.stderr.startswith("This will use 1 search evaluation. The project has 5 of today's 5 left.\n")
    assert summary["metrics"]["docRecall"]["top1"] == pytest.approx(2 / 3)
    [worst] = summary["worstQueries"]
    assert worst["targets"][0]["nearMiss"] == {
        "rank": 1,
        "uri": uri_of("sizing"),
        "differsBy": ["scheme", "host"],
    }
    assert "the test is at fault" in summary["_warnings"][0]
    assert summary == json.loads(
        command("call", "summarize_search_evaluation", "--args", '{"probe": true}').stdout
    )
    for arguments in (("search", "summary"), ("summary", summary["name"])):
        assert "/sizing  (nearly result 1)" in command(*arguments, "--probe").stdout


def test_two_give_a_comparison_that_can_be_read_again(command, emulator, tmp_path):
    emulator.quirks.project_number = True
    done = command(*EVALUATE, "help-centre", *BOTH, "--json", "--allow-project", PROJECT_ID)
    comparison = json.loads(done.stdout)
    assert "This will use 2 search evaluations" in done.stderr
    assert [(gain["query"], gain["targets"]) for gain in comparison["gainedMost"]] == [
        ("login", [{"uri": "passwords"}])
    ]
    assert written(emulator) == ["sampleQuerySets", "sampleQueries:import", "evaluations", "evaluations"]
    assert json.loads(command("search", "compare", "--json").stdout) == comparison
    baseline = id_of(comparison["baseline"]["name"])
    assert "No evaluation of the same query set" in command("search", "compare", baseline).stderr
    assert command("search", "report", "--baseline", baseline).exit_code == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Gained most", "login", "/sizing"))
    assert 'href="/sizing' not in page


def test_a_set_is_reused_only_while_it_holds_the_same_queries(command, emulator, file):
    def query_set(*arguments, **options):
        return id_of(
            json.loads(command(*arguments, "help-centre", "--json", **options).stdout)["sampleQuerySet"]
        )

    assert query_set(*EVALUATE) == "my-queries"
    header, *rows = QUERIES.splitlines()
    shuffled = "\n".join([header, *reversed(rows)])
    assert query_set("search", "evaluate", "-", *EVALUATE[3:], input=shuffled) == "my-queries"
    assert written(emulator).count("sampleQueries:import") == 1
    file.write_text(QUERIES.replace("/sizing", "sizing"))
    assert query_set(*EVALUATE) == "my-queries-2"
    file.write_text(QUERIES + "jobs,/careers\n")
    assert query_set(*EVALUATE) == "my-queries-3"


@pytest.mark.parametrize(
    ("tier", "measured"), [("SEARCH_TIER_ENTERPRISE", True), ("SEARCH_TIER_STANDARD", False)]
)
def test_an_app_in_another_location_is_found_and_pages_are_measured_where_they_can_be(
    command, emulator, file, tier, measured
):
    plant_app(emulator, "hilfe", location=EU, configs=["only"], searchEngineConfig={"searchTier": tier})
    file.write_text("query,uri,pages\nboots size,sizing,1\n")
    summary = json.loads(command(*EVALUATE, "hilfe", "--json").stdout)
    assert (summary["name"].startswith(EU), "pageRecall" in summary["metrics"]) == (True, measured)
    assert json.loads(command("search", "summary", "--project", EU, "--json").stdout) == summary


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("search", "evaluate", "My queries.csv", "--search-app", "help-centre"), "--allow-write"),
        (("search", "evaluate", "none.csv", *EVALUATE[3:], "help-centre"), "Cannot read 'none.csv'"),
        ((*EVALUATE, "help-center"), "Did you mean 'help-centre'?"),
        ((*EVALUATE, "whole-shop"), "one data store"),
        ((*EVALUATE, "help-centre", "--serving-config", "default_search,tuned_serch"), "'tuned_search'?"),
        ((*EVALUATE, "help-centre", "--serving-config", "tuned_search,help-centre/tuned_search"), "twice"),
        ((*EVALUATE, "help-centre", "--serving-config", "whole-shop/default_search"), "not a serving"),
        ((*EVALUATE, "help-centre", *BOTH, "--serving-config", "third"), "or two to compare"),
        ((*EVALUATE, "help-centre", *BOTH, "--search-quota", "1"), "needs 2 of the day's quota of 1"),
        (("search", "summary", "--rank-by", "ndcg"), "not a metric"),
        (("summary", "--probe"), "--probe has no effect on a run"),
    ],
)
def test_a_mistake_writes_nothing(command, emulator, arguments, words):
    done = command(*arguments)
    assert (done.exit_code, done.stdout, writes(emulator)) == (2, "", [])
    assert words in done.stderr


def test_a_faulty_file_sends_nothing(command, emulator, file):
    file.write_text(QUERIES + "jobs,\n")
    assert "row 5, Link: The row has no target" in command(*EVALUATE, "help-centre").stderr
    assert not emulator.requests


def test_an_import_that_loses_queries_starts_no_evaluation(command, emulator):
    emulator.inject(Fault(path=":import", body='{"done": true, "metadata": {"successCount": "3"}}'))
    assert "holds 0 of the 3 queries" in command(*EVALUATE, "help-centre").stderr
    assert "evaluations" not in written(emulator)


@pytest.mark.parametrize(
    ("ended", "words"),
    [
        ({"state": "FAILED", "error": {"message": "No index."}}, "default_search ended as FAILED. No index."),
        ({"state": "RUNNING"}, f"Read it later: ces-mcp search summary {LOCATION}/evaluations/"),
    ],
)
def test_the_second_evaluation_starts_only_after_the_first_has_succeeded(command, emulator, ended, words):
    emulator.inject(Fault(method="GET", path="/evaluations/", body=json.dumps(ended)))
    done = command(*EVALUATE, "help-centre", *BOTH, "--timeout", "0")
    assert (done.exit_code, written(emulator).count("evaluations")) == (2, 1)
    assert words in done.stderr


def test_the_gate_takes_a_short_serving_configuration(command):
    start = (
        "gate",
        "--start",
        "--allow-write",
        "--query-set",
        "help-questions",
        "--min",
        "docNdcg.top10=0.7",
    )
    codes = [
        command(*start, "--serving-config", name).exit_code for name in ("help-centre", "tuned_search", "x")
    ]
    assert codes == [1, 0, 2]


def test_config_passes_the_project_on():
    assert '"--project", "shop"' in json.dumps(
        json.loads(run_cli("config", "cursor", "--project", "shop").stdout)
    )


async def test_the_client_has_each_command(file, tmp_path):
    with serving(Emulator(run_seconds=0)) as url:
        async with Client(project=PROJECT_ID, endpoint=url, access_token="t", allow_write=True) as ces:
            assert [app.id for app in (await ces.search_apps()).apps] == ["help-centre", "whole-shop"]
            comparison = await ces.search_compare()
            assert (comparison.baseline.name, comparison.candidate.name) == (BASELINE, CANDIDATE)
            summary = await ces.search_evaluate(
                file, search_app="help-centre", serving_config=["tuned_search"]
            )
            assert (await ces.search_summary()).name == summary.name
            await ces.search_report(output=tmp_path / "search.html")
    assert summary.name in (tmp_path / "search.html").read_text(encoding="utf-8")


def test_the_gates_comment_has_the_metrics_and_the_worst_queries(tmp_path):
    comment = tmp_path / "comment.md"
    done = run_cli("gate", "tuned_search", "--min", "docNdcg.top10=0.99", "--demo", "--markdown", comment)
    shown, _, folded = comment.read_text().partition("<details>")
    assert (done.exit_code, shown.splitlines()[0]) == (1, "## Failed: Search evaluation of tuned_search")
    assert "| docNdcg | 0.708 | 0.820 | 0.838 | 0.838 |" in shown
    assert "| 0.000 | do you match prices |" in folded


def test_a_failed_baseline_costs_no_evaluation(command, emulator):
    emulator.put(emulator.get(CANDIDATE) | {"state": "FAILED"})
    selection = ("--query-set", "help-questions", "--serving-config", "help-centre")
    done = command("gate", "--start", "--allow-write", *selection, "--baseline", CANDIDATE)
    assert (done.exit_code, "is FAILED" in done.stderr, writes(emulator)) == (2, True, [])


def test_encodings_that_tie_use_no_evaluation(command, emulator, file):
    file.write_bytes("query,url\n返品,/returns\n".encode("cp932"))
    stopped = command(*EVALUATE, "help-centre")
    assert (stopped.exit_code, written(emulator)) == (2, [])
    assert "cp1252 gives '•Ô•i'; cp932 gives '返品'" in stopped.stderr
    assert command(*EVALUATE, "help-centre", "--encoding", "cp932").exit_code == 0
    assert writes(emulator)[1].json()["inlineSource"]["sampleQueries"][0]["queryEntry"]["query"] == "返品"


def test_two_configurations_are_probed_with_the_same_queries(command, emulator, file):
    rows = [
        "which cards do you accept,payment",
        f"boots size,{uri_of('sizing')}?utm_source=sheet",
        "login,passwords",
    ]
    file.write_text("\n".join(["query,url", *rows]))
    comparison = json.loads(command(*EVALUATE, "help-centre", *BOTH, "--probe", "--json").stdout)
    ranks = [
        [(each["query"], each["targets"][0].get("rank")) for each in comparison[side]["probed"]]
        for side in ("baseline", "candidate")
    ]
    assert ranks == [[("which cards do you accept", place), ("boots size", None)] for place in (1, 2)]
    assert comparison["candidate"]["probed"][1]["targets"][0]["nearMiss"]["differsBy"] == ["query string"]
    assert "finds 1 target under a slightly different address" in comparison["_warnings"][0]
    searched = [request.path.rpartition("/")[2] for request in emulator.requests if ":search" in request.path]
    assert searched == ["default_search:search"] * 2 + ["tuned_search:search"] * 2
    shown = command("search", "compare", "--probe").stdout
    assert all(f"Searched again in the {side}: boots size" in shown for side in ("baseline", "candidate"))


def test_a_list_of_queries_that_is_cut_gives_its_total():
    assert "Gained most, 3 of 10" in run_cli("search", "compare", "--demo", "--limit", "3").stdout
