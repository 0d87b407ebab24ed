"""The page and the replies of the real server, in the reference host bridge."""

import re
import subprocess
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.support.clients import connect
from tests.support.reporting import SPELT_OUT, plant_hostile_run
from tests.support.results import golden, outcome, plant_run, says, turn, use

pytestmark = pytest.mark.browser

HERE = Path(__file__).parent
DIAGNOSE, SUMMARIZE = "diagnose_evaluation_run", "summarize_evaluation_run"
each_view = pytest.mark.parametrize("tool", [DIAGNOSE, SUMMARIZE])


@pytest.fixture(scope="module")
def host():
    bundle = [HERE / "node_modules" / ".bin" / "esbuild", HERE / "host.mjs", "--bundle"]
    return subprocess.run(bundle, capture_output=True, check=True, encoding="utf-8").stdout


@pytest.fixture
def show(page, host, emulator):
    def wire(model):
        return model.model_dump(mode="json", by_alias=True, exclude_none=True)

    async def mount(name, arguments, capabilities=None, **settings):
        await page.add_script_tag(content=host)
        async with connect(emulator, demo=True, **settings) as tools:
            tool = next(tool for tool in (await tools.client.list_tools()).tools if tool.name == name)
            (resource,) = (
                await tools.client.read_resource(await page.evaluate("t => viewOf(t)", wire(tool)))
            ).contents
            result = await tools.client.call_tool(name, arguments)
        await page.evaluate(
            "view => mount(view)", {"html": resource.text, "capabilities": capabilities or {}}
        )
        await page.evaluate("given => bridge.sendToolInput({arguments: given})", arguments)
        await page.evaluate("result => bridge.sendToolResult(result)", wire(result))
        return page.frame_locator("iframe")

    return mount


async def test_it_draws_the_summary_and_asks_for_an_explanation(show, page):
    view = await show(SUMMARIZE, {"name": "latest"}, {"message": {"text": {}}})
    await expect(view.locator(".title")).to_have_text("Nightly 2026-09-18Failed")
    await expect(view.locator("dd")).to_have_text(["44.4%", "12", "15", "1"])
    await expect(view.get_by_text("Sample data")).to_be_visible()
    await expect(view.locator("dt").first).to_have_text("Pass rate of 27 judged")
    await expect(view.locator("section", has_text="By tag")).to_contain_text(
        "returns: 3 of 3 evaluations failed"
    )
    await view.get_by_role("button", name="Show 6 more").click()
    await expect(view.locator(".causes > li")).to_have_count(12)
    stock = view.locator("li", has_text="check_stock")
    await stock.get_by_role("button").press("Enter")
    await expect(stock.get_by_text("size: expected 'M', got 'medium'")).to_be_visible()
    await stock.get_by_role("button", name="Explain").click()
    await expect(stock.get_by_role("button", name="Asked")).to_be_visible()
    (message,) = await page.evaluate("messages")
    assert "/evaluations/stock-check/results/" in message["content"][0]["text"]


async def test_it_draws_the_diagnosis_and_asks_for_an_explanation(show, page):
    view = await show(DIAGNOSE, {}, {"message": {"text": {}}})
    await expect(view.locator("h1")).to_contain_text("11 of 16 evaluations failed in Nightly 2026-09-18")
    await expect(view.get_by_text("Sample data")).to_be_visible()
    await expect(view.get_by_text("Email a prepaid label whenever")).to_be_visible()
    await expect(view.locator("section", has_text="looks wrong")).to_contain_text("says 8.50 where 12.50")
    await view.get_by_role("button", name="Show 6 more").click()
    await expect(view.locator(".problems .badge")).to_have_text(["New"] * 10 + ["Flaky", "New"])
    stock = view.locator("li", has_text="check_stock")
    await expect(stock.get_by_role("button")).to_contain_text("Fix the agent · Likely edit: check_stock")
    await stock.get_by_role("button").press("Enter")
    for words in ('size = "medium"', "Give the size in the customer's own words."):
        await expect(stock.get_by_text(words)).to_be_visible()
    await stock.get_by_role("button", name="Explain").click()
    await expect(stock.get_by_role("button", name="Asked")).to_be_visible()
    (message,) = await page.evaluate("messages")
    assert "(wrong_tool_arguments) in the diagnosis of the run" in message["content"][0]["text"]


async def test_a_diagnosis_spells_out_what_cannot_be_seen_and_names_its_example(show, page, emulator):
    plant_run(emulator, "r", [("greeting", golden(turn(says("5 kg", "5\xa0kg"))))])
    view = await show(DIAGNOSE, {"name": "r"}, {"message": {"text": {}}})
    await expect(view.locator("dt:text-is('Observed') + dd")).to_have_text("5\\xa0kg")
    await view.get_by_role("button", name="Explain").click()
    await expect(view.get_by_role("button", name="Asked")).to_be_visible()
    assert "/evaluations/greeting/results/" in (await page.evaluate("messages"))[0]["content"][0]["text"]


@each_view
async def test_it_follows_the_hosts_theme_and_fits_its_frame(show, page, tool):
    await page.set_viewport_size({"width": 340, "height": 700})
    view = await show(tool, {"name": "latest"})
    await expect(view.locator("h1")).to_be_visible()
    await expect(view.get_by_text("Explain", exact=True)).to_have_count(0)
    fits = "document.documentElement.scrollHeight <= innerHeight && document.body.scrollWidth <= innerWidth"
    await page.frames[1].wait_for_function(f"() => {fits}")
    await expect(view.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    await page.evaluate("bridge.setHostContext({theme: 'dark'})")
    await expect(view.locator("body")).to_have_css("background-color", "rgb(24, 28, 35)")
    assert await page.evaluate("bridge.teardownResource({})") == {}


@each_view
async def test_words_stay_text(show, emulator, tool):
    plant_hostile_run(emulator)
    view = await show(tool, {"name": "hostile"})
    await expect(view.locator("h1")).to_contain_text(SPELT_OUT)
    await expect(view.locator("main img, main script")).to_have_count(0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"name": "nope"}, "No evaluation run"), ({"name": "latest", "part": "/problems"}, "only a part")],
)
async def test_a_reply_that_is_no_whole_answer(show, page, arguments, words):
    view = await show(DIAGNOSE, arguments)
    await expect(view.locator("main")).to_contain_text(words)
    await page.evaluate("bridge.sendToolCancelled({})")
    await expect(view.locator("main")).to_have_text("The call was cancelled.")


def plant_eighty_problems(emulator):
    def wrong(number):
        tool, long = f"tool_{number}", "A rather long value. " * 12
        return golden(
            turn(outcome("FAIL", {"toolCall": use(tool, q=long)}, observedToolCall=use(tool, q=long[::-1])))
        )

    plant_run(emulator, "many", [(f"e{number}", wrong(number)) for number in range(80)])


@each_view
@pytest.mark.parametrize(
    ("arguments", "budget"),
    [
        ({"name": "many"}, 6000),
        ({"name": "many", "full": True}, 20_000),
        ({"name": "many", "full": True}, 4000),
    ],
)
async def test_a_shortened_reply_shows_what_fits_and_says_so(show, emulator, tool, arguments, budget):
    plant_eighty_problems(emulator)
    view = await show(tool, arguments, max_result_chars=budget)
    await expect(view.locator("h1")).to_contain_text("many")
    await expect(view.locator(".list > li").first).to_contain_text("Wrong tool arguments tool_")
    await expect(view.locator(".shortened")).to_contain_text("The reply was shortened to fit. Not shown: ")
    await expect(view.locator("main")).not_to_contain_text(re.compile("undefined|NaN|_shortened"))


async def test_the_sample_diagnosis_under_a_small_budget(show):
    view = await show(DIAGNOSE, {}, max_result_chars=6000)
    await expect(view.locator("h1")).to_contain_text("11 of 16 evaluations failed")
    await expect(view.locator(".shortened")).to_contain_text("more of “problems”")


async def test_explain_asks_once_however_often_it_is_clicked(show, page):
    view = await show(DIAGNOSE, {}, {"message": {"text": {}}})
    await view.get_by_role("button", name="Explain").dblclick()
    await view.get_by_role("button", name="Asked").click(force=True)
    # The host's answer to a later message shows that it has had all the earlier ones.
    await page.evaluate("bridge.teardownResource({})")
    assert len(await page.evaluate("messages")) == 1
