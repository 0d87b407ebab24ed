"""Links that outlast a report, and moving about in one."""

import pytest
from playwright.async_api import expect

from tests.support.pages import NAMES, OPENED, PHONE, ROWS, at_both_widths, expect_in_view, open_afresh
from tests.support.reporting import FAILED, GOOD_RUN, plant_ten_nights
from tests.support.results import plant_run
from tests.support.samples import APP

pytestmark = pytest.mark.browser

IS_UNCOVERED = """() => {
  const { x, y, width, height } = document.activeElement.getClientRects()[0];
  return document.activeElement.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


async def link_to(page, start):
    return await page.locator(f"a[href^='#{start}']").last.evaluate("link => link.href")


async def test_yesterdays_result_leads_to_its_evaluation_today_and_says_so(show, page):
    await show(GOOD_RUN)
    yesterday = await link_to(page, "evaluations/stock-check/results/")
    await open_afresh(page, yesterday)
    await expect(page.locator("#lost")).to_be_hidden()
    await show("latest")
    await open_afresh(page, yesterday)
    await expect_in_view(page.locator(OPENED, has_text="Stock check"), page.locator("#lost"))
    await expect(page.locator("#lost")).to_contain_text("That result is not in this report")
    await page.get_by_role("button", name="Close").click()
    await expect(page.locator("#lost")).to_be_hidden()


async def test_an_address_outlasts_new_ids_and_a_wider_problem(show, page, emulator):
    for id_, name in (("old", "Q & A?"), ("new", "Q & A?"), ("another", "Another")):
        emulator.put({"name": f"{APP}/evaluations/{id_}", "displayName": name})
    plant_run(emulator, "before", [("old", FAILED)], day=19)
    await show("before")
    await page.locator(f"{ROWS} > summary").click()
    evaluation, problem = await page.evaluate("location.href"), await link_to(page, "problems/")
    plant_run(emulator, "after", [("another", FAILED), ("new", FAILED)], goldenRunMethod="NAIVE")
    await show("after")
    for address, place in ((evaluation, "#results"), (problem, "#problems")):
        await open_afresh(page, address)
        await expect_in_view(page.locator(f"{place} {OPENED}", has_text="Q & A?"))
        await expect(page.locator("#lost")).to_be_hidden()


@pytest.mark.parametrize(
    ("address", "words"),
    [
        ("evaluations/gone/results/x", "That evaluation is not in this report"),
        (
            "problems/wrong_tool/greeting",
            "That problem is not in this report. Here is its evaluation, Greeting",
        ),
        ("changelogs/gone", "That edit is not in this report"),
        ("slow-turns/1", "is not in this report"),
        ("results?cause=variables_mismatch", "Nothing in this report matches a filter"),
    ],
)
async def test_an_address_that_is_not_there_gets_a_message(show, page, address, words):
    path = await show("latest")
    await open_afresh(page, f"{path.as_uri()}#{address}")
    await expect(page.get_by_role("alert")).to_contain_text(words)
    await page.get_by_role("link", name="Latency").click()
    await expect(page.locator("#lost")).to_be_hidden()


async def test_back_undoes_a_filter_and_a_whole_search(show, page):
    path = await show("latest")
    await page.select_option("#show", "pass")
    await page.locator("#q").press_sequentially("greeting")
    await expect(page.locator(NAMES)).to_have_text(["Greeting"])
    for rows in (5, 12):
        await page.go_back()
        await expect(page.locator(ROWS)).to_have_count(rows)
    await expect(page).to_have_url(path.as_uri())
    await page.go_forward()
    await expect(page.locator("#show")).to_have_value("pass")


@at_both_widths
async def test_going_back_through_recent_runs_keeps_the_focus_in_sight(show, page, emulator, size):
    plant_ten_nights(emulator)
    await show("latest", size=size)
    links = page.locator("#history tbody a")
    await links.last.evaluate("link => (link.scrollIntoView(), link.focus())")
    for _ in range(await links.count()):
        assert await page.evaluate(IS_UNCOVERED)
        await page.keyboard.press("Shift+Tab")


@pytest.mark.parametrize("width", [320, 360, 561, 801])
async def test_the_bar_shows_every_section_and_covers_no_heading(show, page, width):
    await show("latest", "--baseline", GOOD_RUN, size=PHONE | {"width": width})
    links = page.locator(".bar a")
    await expect(links).to_have_count(8)
    await expect_in_view(*await links.all(), page.locator("#theme"))
    await links.nth(1).click()
    bar, heading = [await page.locator(each).bounding_box() for each in (".bar", "#history")]
    assert bar["height"] <= heading["y"]
