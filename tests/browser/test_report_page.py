import re

import pytest
from playwright.async_api import expect

from ces_mcp.emulator.search.sample import BASELINE, CANDIDATE
from tests.support.pages import NAMES, OPENED, PHONE, ROWS, at_both_widths, expect_in_view, open_afresh
from tests.support.reporting import (
    GOOD_RUN,
    PASSED,
    SPELT_OUT,
    plant_hostile_run,
    plant_long_failures,
    plant_ten_nights,
)
from tests.support.results import golden, outcome, plant_run, turn, use
from tests.support.samples import APP

pytestmark = pytest.mark.browser

# The least WCAG contrast of any visible text, over the colours of its ancestors laid on one another.
LEAST_CONTRAST = """() => {
  const canvas = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
  const paint = (colour) => { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); };
  const lay = (node) => node && (lay(node.parentElement), paint(getComputedStyle(node).backgroundColor));
  const light = () => [0.2126, 0.7152, 0.0722].reduce((sum, weight, index) => {
    const part = canvas.getImageData(0, 0, 1, 1).data[index] / 255;
    return sum + weight * (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
  }, 0.05);
  const leaves = [...document.querySelectorAll("body *")].filter((node) => !node.children.length && node.innerText);
  return Math.min(...leaves.map((node) => {
    lay(node);
    const back = light();
    paint(getComputedStyle(node).color);
    return Math.max(light() / back, back / light());
  }));
}"""
OPEN_ALL = "document.querySelectorAll('details').forEach((details) => details.open = true)"


@at_both_widths
async def test_the_first_screen_says_what_failed_and_why(show, page, size):
    await show("latest", size=size)
    first = page.locator(".problems > details > summary").first
    await expect_in_view(page.locator("#verdict"), page.locator("#headline"), first)
    await expect(page.locator("#headline")).to_contain_text("11 of 16 evaluations failed")
    await expect(page.locator(".tile").first).to_have_text("Evaluations failed11 of 16")
    for words in ("New", "Milestone not reached", "Fix the agent", "Returns agent: instruction"):
        await expect_in_view(first.get_by_text(words))


@at_both_widths
async def test_ten_runs_fit_with_the_name_and_the_status(show, page, emulator, size):
    plant_ten_nights(emulator)
    await show("latest", size=size)
    await page.get_by_role("link", name="Recent runs", exact=True).first.click()
    row = page.locator("#history tr", has_text="Cancel an order")
    await expect(row.locator("> *")).to_have_text(["Cancel an order", *"✓" * 9, "✗", "Broken"])
    await expect(page.locator(".run b")).to_have_text([*["92%"] * 7, "88%", "89%", "44%"])
    await expect_in_view(*await row.locator("> *").all(), *await page.locator(".run").all())
    *_, before, newest = [await bar.bounding_box() for bar in await page.locator(".run .rate i").all()]
    assert newest["height"] / before["height"] == pytest.approx(0.5, abs=0.02)


async def test_a_phone_keeps_the_cause_and_the_doubt_of_a_regression(show, page):
    await show("Nightly 2026-09-16", "--baseline", "Nightly 2026-09-15", size=PHONE)
    row = page.locator("#baseline tr", has_text="Find a gift")
    await row.scroll_into_view_if_needed()
    await expect_in_view(*map(row.get_by_text, ("Regressed", "Goal not met", "may be chance")))


async def test_filtering_and_searching(show, page):
    await show("latest", "--baseline", GOOD_RUN)
    await expect(page.locator(ROWS)).to_have_count(12)
    for kind, count in (("pass", 5), ("error", 1), ("regressed", 10), ("flaky", 1), ("all", 16)):
        await page.select_option("#show", kind)
        await expect(page.locator(ROWS)).to_have_count(count)
    for words, name in (
        ("JACKET medium", "Stock check"),
        ("flaky", "Find a gift"),
        ("８.５０", "Express delivery price"),
    ):
        await page.fill("#q", words)
        await expect(page.locator(NAMES)).to_have_text([name])
    await expect(page.locator("#shown")).to_have_text("1 of 16")
    result = await page.locator("[id^='evaluations/warranty/results/']").get_attribute("id")
    await page.fill("#q", result.rpartition("/")[2])
    await expect(page.locator(NAMES)).to_have_text(["Warranty"])
    await page.fill("#q", "sample-project")
    await expect(page.locator("#none")).to_be_visible()
    await expect(page.locator("#behind")).to_be_hidden()


async def test_a_filter_that_hides_a_match_says_so(show, page):
    await show("latest")
    await page.fill("#q", "greeting")
    await expect(page.locator("#behind")).to_contain_text("The filters hide 1 that matches.")
    await expect(page.locator("#none")).to_be_hidden()
    await page.get_by_role("button", name="Clear the filters").click()
    await expect(page.locator(NAMES)).to_have_text(["Greeting"])
    await expect(page.locator("#behind")).to_be_hidden()


@at_both_widths
async def test_a_tag_leads_to_its_results(show, page, emulator, size):
    odd = 'es-MX & "más" #1'
    emulator.put(emulator.get(f"{APP}/evaluations/greeting") | {"tags": [odd]})
    await show("latest", "--baseline", "v1", size=size)
    await expect(page.locator("#comparison")).to_contain_text("Worse. The pass rate went from 91.6% to 36.2%")
    await expect(page.locator("#cost")).to_contain_text("Input tokens")
    await expect(page.locator("#tags tr", has_text="returns")).to_contain_text("3 of 3")
    await page.locator("#tags").get_by_role("link", name=odd).click()
    await open_afresh(page)
    await expect(page.locator(NAMES)).to_have_text(["Greeting"])


async def test_one_cause_across_tools(show, page, emulator):
    def wrong(tool):
        return golden(turn(outcome("FAIL", {"toolCall": use(tool, a=1)}, observedToolCall=use(tool, a=2))))

    missing = golden(turn(outcome("FAIL", {"toolCall": use("one")})))
    plant_run(
        emulator, "r", [("greeting", wrong("one")), ("warranty", wrong("two")), ("stock-check", missing)]
    )
    await show("r")
    await page.select_option("#cause", label="Wrong tool arguments (2)")
    await expect(page.locator(NAMES)).to_have_text(["Greeting", "Warranty"])
    await page.select_option("#cause", label="Wrong tool arguments: two (1)")
    await open_afresh(page)
    await expect(page.locator(NAMES)).to_have_text(["Warranty"])


@at_both_widths
async def test_what_a_reader_chose_is_in_the_address(show, page, size):
    path = await show("latest", size=size)
    await page.locator(".problems summary", has_text="Wrong transfer").click()
    await expect(page).to_have_url(
        f"{path.as_uri()}#problems/wrong_transfer/refund-request?name=Refund+request"
    )
    await open_afresh(page)
    await expect_in_view(page.locator(OPENED, has_text="Wrong transfer"))

    await page.select_option("#show", "fail")
    await page.fill("#q", "trail jacket")
    await page.locator(f"{ROWS} > summary").click()
    await expect(page).to_have_url(
        f"{path.as_uri()}#evaluations/stock-check?show=fail&q=trail+jacket&name=Stock+check"
    )
    for load in (page.reload, lambda: open_afresh(page)):
        await load()
        await expect(page.locator("#show")).to_have_value("fail")
        await expect(page.locator("#q")).to_have_value("trail jacket")
        await expect(page.locator(NAMES)).to_have_text(["Stock check"])
        await expect_in_view(page.locator(OPENED, has_text="Stock check"))


async def test_an_address_opens_a_result_that_the_filter_would_hide(show, page):
    path = await show("latest")
    result = await page.locator("[id^='evaluations/greeting/results/']").get_attribute("id")
    await open_afresh(page, f"{path.as_uri()}#{result}")
    await expect_in_view(page.locator(OPENED, has_text="Greeting"), page.locator(f"[id='{result}']"))
    await open_afresh(page, f"{path.as_uri()}#gone/%E0?show=nonsense&cause=%")
    await expect(page.locator(ROWS)).to_have_count(16)


async def test_following_a_failure_round_the_page(show, page):
    await show("latest", "--baseline", GOOD_RUN)
    here = page.locator(".items > .here, tr.here")
    await page.locator("#history tr", has_text="Cancel an order").get_by_role("link", name="✗").click()
    for link, section, words in (
        ("Against the baseline", "#baseline", "Regressed"),
        ("cancel_order: pythonCode", "#edits", "Sped up cancellations"),
        ("Tool called on other turn", "#problems", "Fix the agent"),
        ("The whole conversation", "#results", "Yes, please"),
        ("Turn 1 took", "#latency", "lookup_order"),
        ("The whole conversation", "#results", "Yes, please"),
        ("Recent runs", "#history", "Broken"),
    ):
        await here.get_by_role("link", name=link).click()
        await expect(page.locator(section).locator(here)).to_contain_text(words)
        await expect(here).to_contain_text("Cancel an order")
        await expect(here).to_be_in_viewport()
    await page.go_back()
    await expect_in_view(page.locator(f"#results {OPENED}"))
    await page.locator(".tile.pass a").click()
    await expect(page.locator("#shown")).to_have_text("5 of 16")


async def test_only_links_look_like_links(show, page):
    await show("latest", "--baseline", GOOD_RUN)
    underlined = "nodes => nodes.map(node => getComputedStyle(node).textDecorationLine)"
    assert set(await page.locator("ins, del").evaluate_all(underlined)) == {"none"}
    assert set(await page.locator(".links a").evaluate_all(underlined)) == {"underline"}


async def test_a_flaky_evaluation_has_a_passing_repeat_beside_the_failing_one(show, page):
    await show("latest")
    await page.locator(f"{ROWS} > summary", has_text="Find a gift").click()
    failing, passing = await page.locator(f"{ROWS}[open] .beside > div").all()
    await expect(failing).to_contain_text(re.compile("Failed.*not sure what would suit", re.S))
    await expect(passing).to_contain_text(re.compile("Passed.*I recommend the wool socks", re.S))
    left, right = await failing.bounding_box(), await passing.bounding_box()
    assert (left["y"], left["x"] < right["x"]) == (right["y"], True)


async def test_opening_a_failure_by_keyboard(show, page):
    await show("latest")
    await page.keyboard.type("/trail jacket")
    await expect(page.locator(f"{ROWS} ins")).to_be_hidden()
    for key in ("Tab", "Enter"):
        await page.keyboard.press(key)
    expected, observed = [await side.bounding_box() for side in await page.locator(f"{ROWS} .failed p").all()]
    assert expected["y"] == observed["y"]
    assert expected["x"] < observed["x"]
    await expect(page.locator(f"{ROWS} :is(del, ins)")).to_have_text(["M", "medium"])
    for key in ("Tab", "Enter"):
        await page.keyboard.press(key)
    await expect(page.locator(f"#problems {OPENED}", has_text="Stock check")).to_be_focused()


async def test_with_scripts_off_everything_can_be_read_and_reached(show, page):
    path = await show("latest")
    plain = await page.context.browser.new_page(java_script_enabled=False, offline=True)
    await plain.goto(f"{path.as_uri()}#problems/wrong_tool_arguments/stock-check")
    await expect(plain.locator(ROWS)).to_have_count(16)
    await expect(plain.locator("select:visible, input:visible, button:visible")).to_have_count(0)
    await plain.get_by_role("link", name="The whole conversation").first.click()
    await expect(plain.get_by_text("We have 7 of the trail jacket in medium.")).to_be_visible()


@pytest.mark.parametrize(
    "arguments",
    [("latest", "--baseline", GOOD_RUN), (CANDIDATE, "--baseline", BASELINE)],
    ids=["run", "search"],
)
async def test_both_themes_are_legible_and_a_phone_is_wide_enough(show, page, emulator, arguments):
    plant_ten_nights(emulator)
    await page.emulate_media(color_scheme="dark")
    await show(*arguments)
    await page.evaluate(OPEN_ALL)
    await expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 23)")
    assert await page.evaluate(LEAST_CONTRAST) >= 4.5
    await page.get_by_role("button", name="Light theme").click()
    await expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    assert await page.evaluate(LEAST_CONTRAST) >= 4.5
    await page.set_viewport_size({"width": 320, "height": 700})
    assert await page.evaluate("document.documentElement.scrollWidth") == 320


async def test_searching_the_worst_queries(show, page):
    await show(BASELINE)
    await page.fill("#q", "price-match")
    await open_afresh(page)
    await expect(page.locator(f"{ROWS} b")).to_have_text(["do you match prices"])


async def test_words_stay_text(show, page, emulator):
    plant_hostile_run(emulator)
    await show("hostile")
    await page.evaluate(OPEN_ALL)
    for place in ("h1", "#problems .user", "#results .user", NAMES):
        await expect(page.locator(place)).to_have_text(SPELT_OUT)
    await expect(page.locator("main img, main script")).to_have_count(0)


async def test_a_long_list_begins_with_its_first_rows(show, page, emulator):
    plant_run(emulator, "r", [(f"e{n:02}", PASSED) for n in range(60)])
    path = await show("r")
    await expect(page.locator(ROWS)).to_have_count(50)
    await page.get_by_role("button", name="Show all 60").press("Enter")
    await expect(page.locator(f"{ROWS} > summary", has_text="e50")).to_be_focused()
    await open_afresh(page, f"{path.as_uri()}#evaluations/e59")
    await expect_in_view(page.locator(OPENED, has_text="e59"))


async def test_a_thousand_long_failures(show, page, emulator):
    plant_long_failures(emulator, 1000)
    assert (await show("large")).stat().st_size < 5_000_000
    await expect(page.locator("#shown")).to_have_text("1000 of 1000")
    await page.fill("#q", "x731x")
    await page.locator(f"{ROWS} > summary").click()
    await expect(page.locator(f"{ROWS} .failed ins")).to_have_text("Code x731x.")
