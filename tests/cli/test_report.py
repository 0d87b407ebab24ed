import html
import json
import random
import re

import pytest

from ces_mcp.emulator import Fault
from ces_mcp.emulator.search.sample import BASELINE, CANDIDATE
from ces_mcp.jobs.report_page.queries import side_names
from ces_mcp.jobs.search.comparison import ComparedEvaluation, SearchComparison
from ces_mcp.jobs.search.reading import SearchEvidence
from ces_mcp.jobs.search.summary import SearchSummary
from tests.support.clients import run_cli
from tests.support.generated import generate
from tests.support.reporting import (
    ERRORED,
    FAILED,
    GOOD_RUN,
    PASSED,
    SPELT_OUT,
    TIMED_CONVERSATION,
    command,
    plant_hostile_run,
)
from tests.support.results import golden, outcome, plant_run, says, scenario, turn, use
from tests.support.samples import APP


@pytest.fixture
def report(emulator, tmp_path):
    def make(*arguments):
        done = command(emulator, "report", *arguments, "-o", tmp_path / "report.html")
        assert (done.exit_code, done.stdout) == (0, ""), done.stderr
        return read(tmp_path / "report.html")

    return make


def read(path):
    """Returns the page, once it is sure that every address is unique and that every link leads to one."""
    source = path.read_text(encoding="utf-8")
    ids = re.findall(r'<[^<>]* id="([^"]*)"', source)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'<a [^<>]*href="#([^"]*)"', source)) <= set(ids)
    return html.unescape(source)


def text(markup):
    return " ".join(re.sub("<[^>]*>", "", markup).split())


def row(page, label):
    rows = section(page, "results").split("<details data-")[1:]
    return next(part for part in rows if f"<b>{label}</b>" in part)


def section(page, name):
    return page.split(f'<section id="{name}"')[1].split("</section>")[0]


def test_a_failure_is_a_whole_conversation(report):
    page = report("latest", "--baseline", GOOD_RUN)
    stock = row(page, "Stock check")
    for words in (
        "Hello",
        "trail jacket in medium?",
        '"<del>M</del>"',
        '"<ins>medium</ins>"',
        "Where the time went in turn 2",
    ):
        assert words in stock
    assert "Can you send me a label?" in row(page, "Return a damaged item")
    assert "<ins>8.50</ins>" in row(page, "Express delivery price")
    assert "Reworded the size parameter" in page
    assert "Shortened" not in page


def test_each_problem_has_its_status_owner_and_edit(report, emulator):
    page = report("latest")
    summaries = [
        text(part) for part in re.findall("(?s)<details><summary>(.*?)</summary>", section(page, "problems"))
    ]
    assert len(summaries) == 12
    assert summaries[1].startswith(
        "New Wrong transfer Returns agent Refund request Fix the agent Likely edit: Shop assistant: instruction + "
    )
    assert "Suspected in Refund request" in section(page, "edits")
    again = [("stock-check", golden(turn(says("Yes.", "No."))))]
    plant_run(emulator, "again", again)
    assert re.search(r"Ongoing .* since 2026-09-18 \(v2\)", text(section(report("again"), "problems")))


def test_repeats_that_fail_alike_are_shown_once_and_each_has_an_address(report, emulator):
    other = golden(turn(outcome("FAIL", {"toolCall": use("t")})))
    run = plant_run(
        emulator, "r", [("greeting", each) for each in (FAILED, other, PASSED, FAILED, ERRORED, FAILED)]
    )
    greeting = row(report("r"), "Greeting")
    assert "Failed Repeats 1 4 6 failed in the same way. Repeat 1 is shown." in text(greeting)
    assert greeting.count("<ins>Go away</ins>") == 1
    headings = re.findall(r"(Failed|Passed|Errored) Repeats? (\d)", text(greeting))
    assert headings == [("Failed", "1"), ("Passed", "3"), ("Failed", "2"), ("Errored", "5")]
    assert all(f'id="{name.removeprefix(APP + "/")}"' in greeting for name in run["evaluationResults"])


def test_a_note_on_one_passing_repeat_is_not_hidden_by_the_others(report, emulator):
    odd = golden(turn(says("It costs 12.", "It costs 8.", "PASS")), status="PASS")
    plant_run(emulator, "r", [("greeting", each) for each in (PASSED, odd, PASSED)])
    assert "It costs <ins>8</ins>." in row(report("r"), "Greeting")


def test_the_words_of_a_passing_scenario_cost_no_read_of_their_own(report, emulator):
    assert "I recommend the wool socks" in row(report("latest"), "Find a gift")
    conversations = [request.path for request in emulator.requests if "/conversations/" in request.path]
    assert len(conversations) == len(set(conversations))


def test_a_passing_scenario_outside_the_timed_sample_says_what_it_lacks(report, monkeypatch):
    monkeypatch.setattr("ces_mcp.analysis.runs.sampling.MAX_TIMED", 1)
    gift = text(row(report("latest"), "Find a gift"))
    assert re.search(
        r"search_products The words were not read: .* show evaluations/find-a-gift/\S+ On the goal", gift
    )


def test_a_directive_reads_as_words_and_only_a_wrong_argument_is_marked(report, emulator):
    def directive(kind, value=""):
        return {"$matchType": kind, "$matchValue": value}

    wanted = use("t", any=directive("ignore"), code=directive("regexp", "^A"), day="Mon", size="M")
    seen = use("t", any=1, code="B1", day="Mon", extra=True)
    plant_run(
        emulator,
        "r",
        [("greeting", golden(turn(outcome("FAIL", {"toolCall": wanted}, observedToolCall=seen))))],
    )
    page = report("r")
    assert "$match" not in page
    assert re.findall("(?s)</small><span>(.*?)</span>", row(page, "Greeting").split("</summary>")[1]) == [
        't\nany = <i>anything</i>\ncode = <i><del>matching ^A</del></i>\nday = "Mon"\nsize = <del>"M"</del>',
        't\nany = 1\ncode = <ins>"B1"</ins>\nday = "Mon"\nextra = true',
    ]


@pytest.mark.parametrize(
    ("expected", "observed", "shown"),
    [
        ("返品は三十日以内です", "返品は六十日以内です", "返品は<ins>六</ins>十日以内です"),
        ("5 kg", "5\xa0kg", "5<ins>[no-break space]</ins>kg"),
        ("A-1", "A-\u200b1", "A-<ins>[zero width space]</ins>1"),
        ("M", "M\n", "M<ins>[newline]</ins>"),
    ],
)
def test_a_small_difference_is_marked_where_it_is(report, emulator, expected, observed, shown):
    call = outcome("FAIL", {"toolCall": use("t", a=expected)}, observedToolCall=use("t", a=observed))
    plant_run(emulator, "r", [("greeting", golden(turn(call)))])
    page = report("r")
    assert all(f'a = "{shown}"' in section(page, name) for name in ("problems", "results"))


def test_an_id_of_any_characters_has_an_address(report, emulator):
    plant_run(emulator, "r", [("挨拶", FAILED), ("a?b#c", FAILED)])
    assert 'id="evaluations/%E6%8C%A8%E6%8B%B6"' in report("r")


def test_a_passing_run_has_no_problems(report, emulator):
    plant_run(emulator, "r", [("greeting", PASSED), ("warranty", PASSED)])
    page = report("r")
    assert "All 2 evaluations passed" in page
    assert not re.search('id="(problems|edits)"', page)


def test_what_passed_on_a_retry_is_shown_as_flaky(emulator, tmp_path):
    plant_run(emulator, "r", [("warranty", FAILED)], appVersion=f"{APP}/versions/v1")
    command(emulator, "gate", "r", "--retry-failed", "1", "--allow-write", "--html", tmp_path / "h")
    warranty = text(row(read(tmp_path / "h"), "Warranty"))
    assert "Failed Warranty new flaky excused" in warranty
    assert "passed on retry 1" in warranty


def test_sample_data_stays_labelled_through_a_snapshot(tmp_path):
    run_cli("snapshot", "--demo", "-o", tmp_path / "run.zip")
    run_cli("report", tmp_path / "run.zip", "-o", tmp_path / "h")
    assert "Sample data from the built-in emulator" in read(tmp_path / "h")


def test_a_run_of_scenarios_has_its_turns_timed(report, emulator):
    emulator.put(TIMED_CONVERSATION)
    span = {"type": "TOOL", "displayName": "slow_search", "executionLatency": "2s"}
    timed = scenario("PASS", conversation=TIMED_CONVERSATION["name"], spanLatencies=[span])
    gone = scenario("PASS", conversation=f"{APP}/conversations/gone")
    plant_run(emulator, "r", [("find-a-gift", timed), ("find-a-gift", gone)])
    percentiles, slowest = report("r").split('id="latency"')[1].split("Slowest turns")
    assert re.search(r"scenario</small> Whole turn.*3\.00 s", percentiles)
    assert "Turns were timed in 1 of 2 scenario results." in percentiles
    assert "slow_search" in slowest


def test_the_grid_ends_at_the_run(report):
    assert re.findall(r'title="Nightly 2026-09-(\d+),', report("Nightly 2026-09-16")) == ["15", "16"]


def test_the_grid_has_only_this_runs_evaluations_and_the_runs_that_tried_them(report, emulator):
    plant_run(emulator, "other", [("unrelated", FAILED)], day=19)
    plant_run(emulator, "r", [("greeting", FAILED)])
    grid = section(report("r"), "history")
    assert re.findall('title="(.*?)"', grid) == [
        *(f"Nightly 2026-09-{day}, 16 evaluations" for day in range(15, 19)),
        "r, 1 evaluation",
    ]
    assert text(grid.split("<tbody>")[1]) == "Greeting✓!✓✓✗Broken"


def test_what_cannot_be_read_is_said_and_the_findings_stay(report, emulator):
    emulator.inject(Fault(path="/conversations/", status=403))
    page = report("latest")
    assert "Could not read the conversation:" in page
    assert "<ins>medium</ins>" in row(page, "Stock check")


def test_an_edited_golden_lends_no_words_to_an_old_result(report, emulator):
    steps = [{"userInput": {"text": "Written later"}}]
    edit = {"updateTime": "2030-01-01T00:00:00Z", "golden": {"turns": [{"steps": steps}] * 2}}
    emulator.put(emulator.get(f"{APP}/evaluations/stock-check") | edit)
    stock = row(report("latest"), "Stock check")
    assert "Written later" not in stock
    assert "trail jacket in medium?" in stock


def test_the_order_of_keys_is_no_difference(report, emulator):
    call = outcome("FAIL", {"toolCall": use("t", a=1, b=2)}, observedToolCall=use("t", b=3, a=1))
    plant_run(emulator, "keys", [("greeting", golden(turn(call)))])
    assert re.findall("<(?:del|ins)>(.*?)<", section(report("keys"), "results")) == ["2", "3"]


def test_words_stay_text(report, emulator, tmp_path):
    plant_hostile_run(emulator)
    assert f"<h1>{SPELT_OUT}</h1>" in report("hostile")
    source = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert [source.count(each) for each in ("<script", "<img", "\x00", "\x1b")] == [1, 0, 0, 0]


@pytest.mark.parametrize("seed", range(3))
def test_any_result_can_be_shown(report, emulator, seed):
    draw, ended = random.Random(seed), {"executionState": "COMPLETED", "evaluationStatus": "FAIL"}
    results = [("greeting", generate("ces", "EvaluationResult", draw, size=200) | ended) for _ in range(20)]
    plant_run(emulator, "random", results)
    assert report("random").count('id="evaluations/greeting/results/') == 20


def test_a_run_with_no_results(report, emulator):
    plant_run(emulator, "empty", [])
    assert "The run has no results." in report("empty")


def test_long_results_give_way_and_short_ones_stay_whole(report, emulator, tmp_path, monkeypatch):
    monkeypatch.setattr("ces_mcp.jobs.report_page.pages.MAX_BYTES", 150_000)
    long = golden(*[turn(says("word " * 500, "word " * 500, "PASS"))] * 20, turn(says("Yes.", "No.")))
    plant_run(
        emulator,
        "long",
        [(f"long-{n}", long) for n in range(40)] + [("warranty", golden(turn(says("Yes.", "No."))))],
    )
    page = report("long")
    assert (tmp_path / "report.html").stat().st_size <= 150_000
    assert (section(page, "results").count("<ins>No</ins>"), page.count("Shortened")) == (41, 40)
    assert "Shortened" not in row(page, "Warranty")


def test_search(report):
    alone = report(BASELINE)
    assert 'id="verdict"' not in alone
    assert all(words in alone for words in ("0.581", "Top 10", "do you match prices"))
    compared = report(CANDIDATE, "--baseline", BASELINE)
    assert "▲ +0.257" in compared
    assert (
        "tuned_search is better than default_search: docNdcg.top10 is 0.838 against 0.581, on all 24"
        in compared
    )
    assert re.findall('side">(.*?)<', compared) == ["default_search", "tuned_search"] * 2


@pytest.mark.parametrize(
    ("config", "names"),
    [("a/servingConfigs/s", ("s in old", "s in new")), ("b/servingConfigs/s", ("s of a", "s of b"))],
)
def test_sides_with_one_name_are_told_apart(config, names):
    old = ComparedEvaluation(
        name="evaluations/old", serving_config="engines/a/servingConfigs/s", query_count=1
    )
    new = SearchSummary.model_construct(name="evaluations/new", serving_config=f"engines/{config}")
    assert side_names(SearchEvidence(new, SearchComparison.model_construct(baseline=old))) == names


def test_a_failure_keeps_the_old_report(emulator, tmp_path):
    (tmp_path / "old.html").write_text("old")
    done = command(emulator, "report", "nope", env={"CES_MCP_OUTPUT": str(tmp_path / "old.html")})
    assert (done.exit_code, (tmp_path / "old.html").read_text()) == (2, "old")
    assert "'nope'" in done.stderr


@pytest.mark.parametrize("words", [("report",), ("search", "report")])
def test_a_dash_is_standard_output(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = run_cli(*words, "--demo", "-o", "-")
    assert (done.exit_code, done.stdout.strip()[:15], done.stdout[-7:]) == (0, "<!doctype html>", "</html>")
    assert json.loads(run_cli(*words, "--demo", "-o", "-", "--json").stdout)["html"] == done.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "words",
    [
        ("snapshot", "-o"),
        *(("gate", "latest", flag) for flag in ("--html", "--markdown", "--junit", "--snapshot")),
    ],
)
def test_a_dash_is_refused_where_standard_output_has_the_answer(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = run_cli(*words, "-", "--demo")
    assert (done.exit_code, done.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert "Name a file" in done.stderr


def test_passes_give_way_to_failures_and_cost_no_read(report, emulator, tmp_path, monkeypatch):
    monkeypatch.setattr("ces_mcp.jobs.report_page.pages.MAX_BYTES", 200_000)
    long = [turn(says("word " * 200, "word " * 200, "PASS"))] * 10
    passes = [(f"pass-{n}", golden(*long, status="PASS")) for n in range(40)]
    plant_run(emulator, "long", [*passes, ("warranty", golden(*long, turn(says("Yes.", "No."))))])
    page = report("long")
    assert (tmp_path / "report.html").stat().st_size <= 200_000
    assert ("Shortened" in row(page, "Warranty"), "Shortened" in row(page, "pass-7")) == (False, True)
    assert not [request for request in emulator.requests if "/pass-7/results/" in request.path]
