import json
import os
import subprocess

import pytest

from ces_mcp.emulator.search.sample import ANSWER, BASELINE, CANDIDATE
from ces_mcp.jobs.explain.view import diff
from tests.support.clients import run_cli
from tests.support.processes import COMMAND


@pytest.mark.parametrize(
    ("arguments", "shown", "key"),
    [
        (["summary"], "28: 12 passed, 15 failed, 1 errored", "causes"),
        (["explain", "Stock check"], 'Observed  size = "medium"', "findings"),
        (["explain", "delivery-price"], "says 8.50 where 12.50", "notes"),
        (["compare"], "+ Give the size in the customer's own words.", "regressed"),
        (["compare", "Nightly 2026-09-16"], "Baseline   Nightly 2026-09-15", "stillFailing"),
        (["compare", "latest", "Nightly 2026-09-17"], "wrong way round", "fixed"),
        (["summary", BASELINE], "docNdcg", "worstQueries"),
        (["compare", BASELINE, CANDIDATE], "Search comparison", "metrics"),
        (["explain", ANSWER], "Claims", "claims"),
        (["explain", ANSWER.partition("/global/")[2]], "Claims", "claims"),
    ],
)
def test_plain_text_when_piped_and_json_on_request(arguments, shown, key):
    result = run_cli(
        *arguments, "--demo", env={"CES_MCP_TOOLSETS": "goldens", "CES_MCP_MAX_RESULT_CHARS": "4000"}
    )
    assert result.exit_code == 0
    assert shown in result.stdout
    assert "\x1b" not in result.stdout
    assert " \n" not in result.stdout
    assert "Sample data" in result.stderr
    assert json.loads(run_cli(*arguments, "--demo", "--json").stdout)[key]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["explain", "Stok check"], "Did you mean 'Stock check'"),
        (["compare", "a", "b", "c"], "at most two"),
        (["compare", "latest", "--limit", "3"], "--limit has no effect on a run"),
    ],
)
def test_bad_input_exits_2_with_the_cause(arguments, words):
    result = run_cli(*arguments, "--demo")
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr


def test_the_diff_marks_only_what_differs():
    marked = [
        [(side.plain[span.start : span.end], span.style) for span in side.spans if span.style]
        for side in diff("It costs $12.50 [today].", "It costs $8.50 [today].")
    ]
    assert marked == [[("12.50", "bold green")], [("8.50", "bold red")]]


@pytest.mark.slow
def test_the_demo_tells_its_story_whatever_the_users_options(tmp_path):
    options = {"CES_MCP_TOOLSETS": "goldens", "CES_MCP_APP": "nonsense", "CES_MCP_TRANSPORT": "http"}
    options["CES_MCP_JUNIT"] = str(tmp_path / "junit.xml")
    done = subprocess.run(
        [*COMMAND, "demo"], env=os.environ | options, cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    story = (
        "Sample data",
        "11 of 16 evaluations failed",
        "+ Give the size in the customer's own words.",
        "First bad  Build 102",
        "WORSE  The pass rate went from 91.6% to 36.2%",
        "evals/evaluations/Stock_check",
        "5. Push the folder",
        "PASSED",
        "Nothing checks redeem_voucher",
    )
    places = [done.stdout.index(words) for words in story]
    assert places == sorted(places)
    assert list(tmp_path.iterdir()) == []


def test_the_summary_names_a_failing_result_of_its_own_run():
    listed = run_cli("summary", "Nightly 2026-09-17", "--demo").stdout.partition("ces-mcp explain\n")[2]
    label, name = listed.splitlines()[:2]
    assert run_cli("explain", name, "--demo").stdout.startswith(f"FAIL  {label}  v1")


def test_one_search_evaluation_is_compared_with_the_one_before_it():
    handed_over = run_cli("compare", CANDIDATE, "--demo", "--json").stdout
    assert json.loads(handed_over)["verdict"] == "BETTER"
    assert handed_over == run_cli("search", "compare", CANDIDATE, "--demo", "--json").stdout
