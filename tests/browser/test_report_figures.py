"""What the page says agrees with the verdict, with itself and with the commands."""

import asyncio
import json
import re

import pytest
from playwright.async_api import expect

from tests.support.nights import plant_nights
from tests.support.pages import NAMES, OPENED, ROWS, at_both_widths, expect_in_view
from tests.support.reporting import ERRORED, FAILED, PASSED, command
from tests.support.results import golden, plant_run, says, scenario, turn
from tests.support.samples import APP

pytestmark = pytest.mark.browser

ON_V1 = {"appVersion": f"{APP}/versions/v1"}
RETRY = ("--retry-failed", "1", "--allow-write")


async def test_the_tiles_add_up_and_say_what_they_count(show, page, emulator):
    await show("latest")
    await expect(page.locator("#overview .tile")).to_have_text(
        [
            "Evaluations failed11 of 16",
            "Passed5 of 16",
            "Turn time, p902.52 s",
            "Results passed, 12 of 27 judged44.4%",
        ]
    )
    await expect(page.locator("#counts")).to_contain_text("28 results: 12 passed, 15 failed, 1 errored.")
    await page.get_by_role("link", name="1 errored").click()
    await expect(page.locator(NAMES)).to_have_text(["Ask for a person"])

    plant_run(emulator, "r", [("greeting", FAILED), ("warranty", PASSED), ("stock-check", ERRORED)])
    await show("r")
    tiles = page.locator("#overview .tile", has_text="of 3")
    await expect(tiles).to_have_text(["Evaluations failed1 of 3", "Passed1 of 3", "No verdict1 of 3"])
    await tiles.last.get_by_role("link").click()
    await expect(page.locator(NAMES)).to_have_text(["Stock check"])


@pytest.mark.parametrize(
    ("result", "tags", "options", "headline", "then"),
    [
        (
            FAILED,
            [],
            RETRY,
            "Passed, with 1 evaluation that failed or errored: 1 excused by a retry",
            "At the first attempt, 1 of 2",
        ),
        (
            ERRORED,
            [],
            RETRY,
            "Passed, .* excused by a retry",
            "At the first attempt, 1 of 2 evaluations passed",
        ),
        (FAILED, ["known-failure"], (), "Passed, .* excused as a known failure", "1 of 2 evaluations failed"),
        (
            FAILED,
            [],
            ("--min-pass-rate", "0.5"),
            "Passed, .* allowed by the checks",
            "1 of 2 evaluations failed",
        ),
        (PASSED, [], ("--max-p90", "0.5"), "Failed. The p90 of 2 turns is 1 s", "All 2 evaluations passed"),
        (
            FAILED,
            [],
            (*RETRY, "--min-coverage", "1"),
            "Failed. 9 of 11 tools",
            "At the first attempt, 1 of 2",
        ),
        (PASSED, [], ("--must-pass-tag", "none"), "Inconclusive. No evaluation", "All 2 evaluations passed"),
    ],
)
async def test_a_gates_headline_agrees_with_its_verdict(
    page, emulator, tmp_path, result, tags, options, headline, then
):
    emulator.put(emulator.get(f"{APP}/evaluations/warranty") | {"tags": tags})
    plant_run(emulator, "r", [("greeting", PASSED), ("warranty", result)], **ON_V1)
    files = ("--html", tmp_path / "gate.html", "--markdown", tmp_path / "comment.md")
    await asyncio.to_thread(command, emulator, "gate", "r", *options, *files)
    await page.goto((tmp_path / "gate.html").as_uri())
    verdict = re.match(r"\w+", headline)[0]
    await expect(page.locator("#verdict")).to_have_text(verdict)
    await expect(page.locator("#headline")).to_have_text(re.compile(f"^{headline}"))
    await expect(page.locator("#finding")).to_have_text(re.compile(f"^{then}"))
    await expect(page.locator("#show [value=flaky]")).to_have_count(
        int(result is FAILED and RETRY[0] in options)
    )
    first_words = (tmp_path / "comment.md").read_text().split("\n\n")[2]
    assert first_words.startswith({"Passed": "Passed, with", "Failed": "- ✗", "Inconclusive": "- ?"}[verdict])


async def test_flaky_means_the_same_in_the_filter_the_grid_the_headline_and_history(show, page, emulator):
    plant_nights(emulator, 60, (*["v1"] * 9, "v2"), failing=0.5)
    history = json.loads((await asyncio.to_thread(command, emulator, "history", "--json")).stdout)
    own = (row for row in history["evaluations"] if row["evaluationId"].startswith("copy-"))
    flaky = sorted(row["evaluation"] for row in own if row["status"] == "flaky")
    assert len(flaky) == 6
    await show("latest")
    await page.select_option("#show", label="Flaky (6)")
    await expect(page.locator(NAMES)).to_have_text(flaky)
    assert sorted(await page.locator("#history tr:has(td.flaky) th").all_text_contents()) == flaky
    await expect(page.locator("#standing")).to_contain_text("24 broken, 6 flaky, 30 stable.")
    counts = re.findall(r"(\d+) (?:of them )?flaky", await page.locator("#headline").inner_text())
    assert (len(counts), sum(map(int, counts))) == (2, 6)


async def test_an_error_does_not_make_an_evaluation_flaky(show, page):
    await show("latest")
    mentions = page.locator(":is(summary, #history tr)", has_text="Ask for a person")
    await expect(mentions.filter(has_text="Stable")).to_have_count(1)
    await expect(mentions.filter(has_text="flaky")).to_have_count(0)


@at_both_widths
async def test_the_slowest_tool_and_the_one_that_changed_most_are_both_in_view(show, page, emulator, size):
    def timed(**seconds):
        spans = [
            {"type": "TOOL", "displayName": name, "executionLatency": f"{took}s"}
            for name, took in seconds.items()
        ]
        return [("greeting", golden(turn(turnLatency="30s", spanLatencies=spans), status="PASS"))]

    others = {f"tool_{number}": 2 for number in range(20)}
    plant_run(emulator, "old", timed(slowest=9.1, changed=0.1, a=3, b=3, c=3, **others), day=19)
    plant_run(emulator, "new", timed(slowest=9, changed=1, a=0.2, b=0.2, c=0.2, **dict.fromkeys(others, 2.1)))
    await show("new", "--baseline", "old", size=size)
    await page.get_by_role("link", name="Latency").click()
    rows = page.locator(".timings tr")
    await expect_in_view(rows.filter(has_text="slowest"), rows.filter(has_text="changed slowed most"))
    await expect(rows.filter(has_text="tool_9")).to_be_hidden()


@pytest.mark.parametrize("shared", [80, 400])
async def test_names_that_begin_alike_are_whole(show, page, emulator, shared):
    whole = [f"{('A long journey ' * 30)[:shared]}: {end}" for end in ("north", "east", "south", "west")]
    for number, name in enumerate(whole):
        emulator.put({"name": f"{APP}/evaluations/e{number}", "displayName": name})
    odd = golden(turn(says("It costs 12.", "It costs 8.", "PASS")), status="PASS")
    plant_run(emulator, "old", [(f"e{number}", FAILED) for number in range(4)], day=19)
    plant_run(emulator, "new", [("e0", odd), ("e1", PASSED), ("e2", FAILED), ("e3", FAILED)])
    await show("new")
    await page.locator("#remarks section", has_text="looks wrong").get_by_role("link").click()
    await expect(page.locator(f"{OPENED} b")).to_have_text(whole[0])
    await page.get_by_role("link", name=whole[1]).first.click()
    await expect(page.locator(f"{OPENED} b")).to_have_text(whole[1])
    await page.fill("#q", "south")
    await expect(page.locator(NAMES)).to_have_text([whole[2]])
    (problem,) = json.loads((await asyncio.to_thread(command, emulator, "diagnose", "new", "--json")).stdout)[
        "problems"
    ]
    assert len(set(problem["evaluations"])) == 2


async def test_a_result_that_did_not_fail_shows_what_was_said_or_why_not(show, page, emulator):
    await show("latest")
    await page.select_option("#show", "pass")
    for name, words in (("Greeting", "I can help with orders"), ("Ask for a person", "colleague")):
        row = page.locator(ROWS, has_text=name)
        await row.locator("> summary").click()
        await expect(row.locator(".said.user").first).to_be_visible()
        await expect(row.get_by_text(words).first).to_be_visible()

    gone = scenario("PASS", conversation=f"{APP}/conversations/gone")
    plant_run(
        emulator, "r", [("a", gone), ("b", golden(status="PASS")), ("c", {"executionState": "CANCELLED"})]
    )
    await show("r")
    await expect(page.locator("#rows .repeats > .muted")).to_contain_text(
        [
            "was cancelled",
            "Its conversation could not be read",
            "records nothing that was said",
        ]
    )


@pytest.mark.parametrize("baseline", ["r0", "r1", "r3"])
async def test_the_headline_counts_what_the_filter_calls_flaky_whatever_the_baseline(
    show, page, emulator, baseline
):
    for day, result in enumerate((FAILED, PASSED, FAILED, PASSED, FAILED)):
        plant_run(emulator, f"r{day}", [("warranty", result)], day=19 + day, goldenRunMethod="NAIVE", **ON_V1)
    await show("r4", "--baseline", baseline)
    await expect(page.locator("#show [value=flaky]")).to_have_text("Flaky (1)")
    await expect(page.locator("#overview")).to_contain_text(re.compile(r"\(1 (\w+, 1 of them )?flaky\)"))
    await expect(page.locator("#problems")).not_to_contain_text("No recent run")


async def test_a_check_that_counts_other_results_than_the_tiles_says_so(page, emulator, tmp_path):
    emulator.put(emulator.get(f"{APP}/evaluations/warranty") | {"tags": ["known-failure"]})
    await asyncio.to_thread(command, emulator, "gate", "latest", *RETRY, "--html", tmp_path / "gate.html")
    await page.goto((tmp_path / "gate.html").as_uri())
    await expect(page.locator("#headline")).to_contain_text("after retries, leaving out 1 excused failure;")
    await expect(page.locator("#finding")).to_contain_text("At the first attempt, 11 of 16")
    await expect(page.locator(".checks")).to_contain_text("No result errored after retries")
