import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from ces_mcp.emulator import PLANTED_FAULTS, Emulator, Fault
from ces_mcp.emulator.search.corpus import ENGINE
from ces_mcp.emulator.search.sample import BASELINE, CANDIDATE, QUERY_SET
from tests.support.gating import START, app_with_no_runs, assert_ends, plant
from tests.support.processes import COMMAND
from tests.support.reporting import (
    FAILED,
    GOOD_RUN,
    HOSTILE,
    SPELT_OUT,
    TIMED_CONVERSATION,
    command,
    obeyed,
    plant_hostile_run,
)
from tests.support.results import plant_run
from tests.support.samples import APP, writes


@pytest.fixture
def empty():
    return app_with_no_runs()


@pytest.mark.parametrize(
    ("results", "options", "code", "reason"),
    [
        ("aP bP", "", 0, "2 of 2 judged results passed"),
        ("aP bF", "", 1, "1 of 2 judged results passed (50%); all must pass"),
        ("aP bE", "", 3, "1 result errored; none allowed"),
        ("aP bS", "", 3, "1 result skipped"),
        ("aF bE", "", 1, "0 of 1"),
        ("aP bE", "--max-errors 1", 0, "1 result errored; 1 allowed"),
        ("aE bE", "--max-errors 9", 3, "No result has a verdict"),
        ("", "--min-pass-rate 0", 3, "no results"),
        ("aP bR", "", 3, "1 unfinished result"),
        ("aP " * 7 + "bF " * 3, "--min-pass-rate 0.7", 0, "(70%); at least 70%"),
        ("aP aP bF", "--min-pass-rate 0.667", 1, "(66.6%); at least 66.7%"),
        ("aP bF", "--must-pass-tag tag-a", 0, "tagged 'tag-a' passed"),
        ("aP bF", "--must-pass-tag tag-a,tag-b", 1, "tagged 'tag-b' failed: B"),
        ("aP bF", "--must-pass-tag tag-a --min-pass-rate 0.9", 1, "at least 90%"),
        ("aP aE", "--must-pass-tag tag-a --max-errors 1", 3, "no verdict: A"),
        ("aP bF", "--must-pass-tag taga", 3, "Did you mean 'tag-a'?"),
        ("aP bP", "--must-pass-tag tag-c", 3, "No evaluation in the run has the tag 'tag-c'"),
        ("aP zF", "--must-pass-tag tag-a", 3, "Deleted since the run"),
        ("aP", "--max-p90 1", 0, "is 1 s; at most 1 s"),
        ("aP", "--max-p90 0.999", 1, "is 1 s; at most 0.999 s"),
        ("aP bF", "--max-p90 5", 1, "all must pass"),
        ("aN", "--max-p90 5", 3, "No turn was timed"),
    ],
)
def test_rules(empty, results, options, code, reason):
    plant(empty, results)
    assert_ends(command(empty, "gate", "run", *options.split()), code, reason)


@pytest.mark.parametrize(
    ("results", "refused", "most", "code", "reason"),
    [
        ("aT", False, "3", 0, "The p90 of 1 scenario turn is 3 s; at most 3 s"),
        ("aP " * 20 + "bT", False, "2", 1, "The p90 of 1 scenario turn is 3 s; at most 2 s"),
        ("aT bG", False, "3", 0, "Turns were timed in 1 of 2 scenario results."),
        ("aP bG", False, "2", 0, "Turns were timed in 0 of 1 scenario result."),
        ("aG", False, "2", 3, "No turn was timed"),
        ("aP bT", True, "5", 3, "conversations could not be read"),
        ("aP bT", True, "0.5", 1, "The p90 of 1 turn is 1 s"),
    ],
)
def test_max_p90_covers_scenarios(empty, results, refused, most, code, reason):
    empty.put(TIMED_CONVERSATION)
    plant(empty, results)
    if refused:
        empty.inject(Fault(path="/conversations/", status=403))
    assert_ends(command(empty, "gate", "run", "--max-p90", most), code, reason)


def test_no_conversation_is_read_unless_time_matters(empty):
    empty.put(TIMED_CONVERSATION)
    plant(empty, "aT")
    assert command(empty, "gate", "run").exit_code == 0
    assert not [request for request in empty.requests if "/conversations/" in request.path]


@pytest.mark.parametrize("page", [False, True])
def test_a_baselines_conversations_are_read_only_for_the_page(empty, tmp_path, page):
    empty.put(TIMED_CONVERSATION)
    plant(empty, "aT", "old", day=19)
    plant(empty, "aP")
    html = ("--html", tmp_path / "h") if page else ()
    assert command(empty, "gate", "run", "--baseline", "old", "--max-p90", "2", *html).exit_code == 0
    assert any("/conversations/" in request.path for request in empty.requests) is page


def test_a_baseline_costs_one_read_of_each_result_with_no_cache(empty):
    plant(empty, "aP", "old", day=19)
    plant(empty, "aP")
    assert command(empty, "gate", "run", "--baseline", "old", "--cache-ttl", "0").exit_code == 0
    assert len([request for request in empty.requests if "/results" in request.path]) == 2


@pytest.mark.parametrize(
    ("before", "after", "code", "reason"),
    [
        ("aP bP", "aP bF", 1, "1 evaluation regressed since old: B."),
        ("aP aP", "aP aF", 1, "A (2/2 to 1/2, may be chance)"),
        ("aP bF", "aP bF", 0, "Still failing, as in the baseline: B."),
        ("aP bP", "aP cF", 1, "New and failing: C. 1 of the baseline's 2 evaluations was not run: B."),
        ("aP", "bP", 3, "No evaluation has a verdict in both"),
        ("aP bE", "aP bF", 3, "no verdict in the baseline: B"),
        ("aP bP", "aP bE", 3, "1 result errored"),
    ],
)
def test_baseline(empty, before, after, code, reason):
    plant(empty, before, "old", day=19)
    plant(empty, after)
    assert_ends(command(empty, "gate", "run", "--baseline", "old"), code, reason)


def test_a_baseline_that_proves_nothing(empty):
    plant(empty, "aP", "old", day=19, state="RUNNING")
    plant(empty, "aP")
    assert_ends(command(empty, "gate", "run", "--baseline", "old"), 3, "baseline is not whole")
    assert_ends(command(empty, "gate", "run", "--baseline", "latest"), 3, "the run itself")


@pytest.mark.parametrize("results", ["aP", "aF"])
@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"state": "CANCELLED"}, "was cancelled"),
        ({"state": "RUNNING"}, "has not finished"),
        ({"state": "A_NEW_STATE"}, "has not finished"),
        ({"state": "ERROR", "errorInfo": {"errorMessage": "It broke."}}, "It broke."),
        ({"progress": {"totalCount": 2}}, "1 result that it does not list"),
        ({"evaluations": [f"{APP}/evaluations/a", f"{APP}/evaluations/b"]}, "no result for B"),
    ],
)
def test_a_run_that_is_not_whole_is_not_judged(empty, results, fields, reason):
    plant(empty, results, **fields)
    assert_ends(command(empty, "gate", "run", "--timeout", "0"), 3, reason)


def test_unread_results_do_not_pass_on_googles_counts(empty, tmp_path):
    plant(empty, "aP bP")
    empty.inject(Fault(path="/results", status=403))
    assert_ends(command(empty, "gate", "run", "--junit", tmp_path / "j"), 3, "2 results not read")
    assert [e.get("type") for e in ElementTree.parse(tmp_path / "j").iter("error")].count("not_read") == 2


def test_unread_tags_do_not_pass(empty):
    plant(empty, "aP")
    empty.inject(Fault(path="/evaluations/a$", status=403))
    assert_ends(command(empty, "gate", "run", "--must-pass-tag", "tag-a"), 3, "tags are not known")


def test_an_api_error_is_no_verdict(empty):
    empty.inject(Fault(status=403))
    done = command(empty, "gate", "latest")
    assert (done.exit_code, done.stdout) == (2, "")
    assert "PERMISSION_DENIED" in done.stderr


@pytest.mark.parametrize(
    ("raised", "code", "reason"), [(KeyError, 2, "hit a bug"), (KeyboardInterrupt, 3, "Interrupted")]
)
def test_nothing_else_exits_as_a_failure(empty, monkeypatch, raised, code, reason):
    def judge(*_):
        raise raised

    plant(empty, "aP")
    monkeypatch.setattr("ces_mcp.jobs.gate.run_gate.judge", judge)
    assert_ends(command(empty, "gate", "run"), code, reason)


@pytest.mark.slow
def test_a_closed_pipe_does_not_change_the_verdict():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        arguments = [*COMMAND, "gate", "--demo", GOOD_RUN, "--min-pass-rate", "0.5"]
        done = subprocess.run(arguments, stdout=closed, stderr=subprocess.PIPE)
    assert done.returncode == 0, done.stderr


def test_options_are_variables_too(empty):
    plant(empty, "aP bF")
    done = command(empty, "gate", "run", "--json", env={"CES_MCP_MIN_PASS_RATE": "0.5", "CES_MCP_TAG": "x"})
    answer = json.loads(done.stdout)
    assert (done.exit_code, answer["outcome"], answer["summary"]["counts"]["failed"]) == (0, "pass", 1)
    assert_ends(command(empty, "gate", CANDIDATE, env={"CES_MCP_MAX_P90": "1"}), 2, "does not apply")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("", "Give either a run"),
        ("latest --start --allow-write --tag tag-a", "Give either a run"),
        ("--start --tag tag-a", "needs --allow-write"),
        ("--start --allow-write", "needs either --dataset"),
        ("--start --allow-write --dataset d --tag tag-a", "needs either --dataset"),
        ("--start --allow-write --tag nope", "No evaluation has the tag"),
        ("--start --allow-write --tag tag-a --baseline nope", "'nope'"),
        ("--start --allow-write --tag tag-a --junit .", "it is a folder"),
        ("--start --allow-write --tag tag-a --junit x --html ./x", "different files"),
        ("--start --allow-write --tag tag-a --min docNdcg.top1=1", "--min does not apply to a run"),
        ("--start --allow-write --query-set q --serving-config s", "--min or --baseline"),
        ("latest --tag tag-a", "--tag has no effect without --start"),
        ("latest --retry-failed 1", "--retry-failed, which uses quota"),
        ("latest --retry-failed 11 --allow-write", "less than or equal to 10"),
        ("run.zip --retry-failed 1 --allow-write", "cannot rerun a snapshot"),
        ("latest --require-same-tests", "needs --baseline"),
        ("--start --allow-write --tag tag-a --baseline gone.zip", "Cannot read gone.zip"),
        ("--start --allow-write --tag tag-a --snapshot x --junit x", "different files"),
        ("--start --allow-write --tag tag-a --snapshot /dev/null", "must be a regular file"),
        ("latest --min docNdcg.top10=0.5 --snapshot s.zip", "--snapshot does not apply to a search"),
        ("latest --min docNdcg.top10=0.5 --baseline previous", "Name the baseline"),
        ("latest --min-pass-rate 95", "from 0 to 1"),
        ("latest --min-pass-rate nan", "--min-pass-rate"),
        ("latest --max-errors -1", "--max-errors"),
        ("latest --min docNdcg.top10", "is not a floor"),
        ("latest --min docNdcg.top10=nan", "is not a floor"),
        ("latest --min docndcg.top10=0.5", "Did you mean 'docNdcg.top10'?"),
        (f"{APP}/evaluations/a", "is not the name of any evaluation run"),
    ],
)
def test_bad_usage_starts_nothing(empty, arguments, reason):
    assert_ends(command(empty, "gate", *arguments.split()), 2, reason)
    assert not writes(empty)


@pytest.mark.parametrize("name_is_late", [False, True])
def test_start_follows_its_own_run_and_not_the_newest(name_is_late):
    emulator = Emulator(run_seconds=0.3)
    emulator.quirks.run_name_late = name_is_late
    emulator.quirks.project_number = "123456"
    plant_run(emulator, "newer", [("greeting", FAILED)], createTime="2999-01-01T00:00:00Z")
    selection = ("--dataset", "smoke", "--app-version", "v1", "--run-count", "2", "--display-name", "Mine")
    done = command(emulator, "gate", *START, *selection, "--allow-project", "sample-project")
    assert_ends(done, 0, "6 of 6")
    assert done.stdout.startswith("Mine")
    assert len(writes(emulator)) == 1


def test_a_baseline_of_latest_is_the_run_before(emulator):
    done = command(emulator, "gate", *START, "--evaluation", "Stock check", "--baseline", "latest")
    assert_ends(
        done, 1, "Still failing, and not excused by the tag known-failure: Stock check. 15 of the baseline's"
    )


@pytest.mark.parametrize("name_is_late", [False, True])
def test_a_timeout_is_inconclusive_and_leaves_the_run_going(name_is_late, tmp_path):
    emulator = Emulator(run_seconds=600)
    emulator.quirks.run_name_late = name_is_late
    files = ("--junit", tmp_path / "j", "--markdown", tmp_path / "m", "--html", tmp_path / "h")
    done = command(emulator, "gate", *START, "--tag", "smoke", "--timeout", "0", *files)
    assert_ends(done, 3, "has not finished")
    assert "The run goes on: projects/" in done.stderr
    assert all("has not finished" in path.read_text() for path in files[1::2])
    assert len(writes(emulator)) == 1


@pytest.mark.parametrize(
    ("arguments", "code", "reason"),
    [
        ("latest --min docNdcg.top10=0.7", 0, "docNdcg.top10 is 0.8377"),
        (f"{BASELINE} --min docNdcg.top10=0.7 --min docRecall.top1=0.1", 1, "docNdcg.top10 is 0.5805"),
        (CANDIDATE, 3, "no floor"),
        (f"{CANDIDATE} --baseline {BASELINE}", 0, "from 0.5805 to 0.8377"),
        (f"{BASELINE} --baseline latest", 1, "from 0.8377 to 0.5805"),
        (f"{CANDIDATE} --baseline latest", 3, "the evaluation itself"),
        (
            f"--start --allow-write --query-set {QUERY_SET} --min docNdcg.top10=0.7 "
            f"--serving-config {ENGINE}/servingConfigs/default_search",
            1,
            "docNdcg.top10 is 0.5805",
        ),
    ],
)
def test_search(emulator, arguments, code, reason):
    assert_ends(command(emulator, "gate", *arguments.split()), code, reason)


def test_the_files_carry_the_causes(emulator, tmp_path):
    junit, markdown = tmp_path / "new" / "junit.xml", tmp_path / "summary.md"
    done = command(
        emulator, "gate", "latest", "--baseline", GOOD_RUN, "--junit", junit, "--markdown", markdown
    )
    assert_ends(done, 1, "10 evaluations regressed")
    root = ElementTree.parse(junit).getroot()
    for suite in (root, *root):
        counted = [len(list(suite.iter(tag))) for tag in ("testcase", "failure", "error")]
        assert [int(suite.get(total)) for total in ("tests", "failures", "errors")] == counted
    assert [root[1].get(total) for total in ("tests", "failures", "errors")] == ["28", "15", "1"]
    assert len({case.get("name") for case in root[1].iter("testcase")}) == 28
    for fault in PLANTED_FAULTS:
        name = emulator.get(f"{APP}/evaluations/{fault.evaluation_id}")["displayName"]
        failure = root.find(f".//testcase[@classname='{name}']/failure")
        assert failure.get("type") == fault.cause
        assert fault.cause.replace("_", " ").capitalize() in markdown.read_text()
    assert 'Observed: {"size": "medium"}' in root.find(".//*[@classname='Stock check']/failure").text


def test_a_write_that_fails_keeps_the_old_file(empty, tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        with path.open("wb") as file:
            file.write(content[:10])
        raise OSError(28, "No space left on device")

    plant(empty, "aP")
    (tmp_path / "j").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    assert_ends(command(empty, "gate", "run", "--junit", tmp_path / "j"), 2, "No space left")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"j": "old"}


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_link_is_written_through(empty, tmp_path):
    plant(empty, "aP")
    (tmp_path / "link").symlink_to(tmp_path / "real")
    command(empty, "gate", "run", "--markdown", tmp_path / "link")
    assert (tmp_path / "real").read_text().startswith("## Passed: run\n")


@pytest.mark.parametrize(
    "text", [HOSTILE, "\n# h\r\n::error::x \uffff \x9b \u202e @all www.example.com _u_ $x$"]
)
def test_words_stay_text(empty, tmp_path, text):
    plant_hostile_run(empty, text)
    files = ("--junit", tmp_path / "j", "--markdown", tmp_path / "m")
    done = command(empty, "gate", "hostile", *files, env={"GITHUB_ACTIONS": "true"})
    assert (done.exit_code, obeyed(done.output)) == (1, [])
    markdown = (tmp_path / "m").read_text()
    assert not set("\x00\x1b\r\x9b\u202e") & set(done.output + markdown + (tmp_path / "j").read_text())
    message = ElementTree.parse(tmp_path / "j").find(".//error[@type='execution_error']").text

    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    inline = [block.children for block in blocks if block.type == "inline"]
    assert {token.type for tokens in inline for token in tokens} == {"text"}
    assert [block.tag for block in blocks if block.type == "heading_open"] == ["h2", *["h3"] * 6]
    html = [block.content for block in blocks if block.type == "html_block"]
    assert html == ["<details><summary>Details</summary>\n", "</details>\n"]
    assert "@all" not in markdown
    if text == HOSTILE:
        assert SPELT_OUT in message
        assert SPELT_OUT in done.stdout
        assert any(tokens and tokens[0].content == f"{SPELT_OUT}: {SPELT_OUT}" for tokens in inline)
