import asyncio

import pytest
from playwright.async_api import expect

from ces_mcp.emulator.search.corpus import LOCATION
from ces_mcp.emulator.search.sample import BASELINE, CANDIDATE
from tests.support.pages import ROWS, expect_in_view, open_afresh
from tests.support.reporting import HOSTILE, SPELT_OUT, command
from tests.support.search import plant_evaluation, result

pytestmark = pytest.mark.browser

OLD, NEW = f"{LOCATION}/evaluations/old", f"{LOCATION}/evaluations/new"
QUERIES = f"{ROWS} b"


def scores(**by_query):
    return [result(text, score) for text, score in by_query.items()]


async def test_it_says_how_good_search_is_and_what_the_metrics_mean(show, page):
    await show(BASELINE)
    await expect(page.locator("#headline")).to_have_text(
        "default_search has a target in its top ten for 16 of 24 queries, and in first place for 12."
    )
    await expect(page.locator("#counts")).to_contain_text("It is 1 when the targets come first")
    await expect(page.locator("#metrics tbody th small")).to_have_count(5)
    await page.locator(".tile", has_text="Found no target").get_by_role("link").click()
    await expect(page.locator(ROWS)).to_have_count(8)


async def test_each_figure_says_which_queries_it_covers(show, page, emulator):
    both, added = [f"q{number}" for number in range(8)], [f"new{number}" for number in range(8)]
    plant_evaluation(emulator, OLD, scores(**dict.fromkeys(both, 0.5)))
    plant_evaluation(
        emulator, NEW, scores(**dict.fromkeys(both, 0.8), **dict.fromkeys(added, 0)), "tuned_search"
    )
    await show(NEW, "--baseline", OLD)
    await expect(page.locator("#headline")).to_contain_text("0.800 against 0.500, on the 8 queries in both.")
    await expect(page.locator(".tile", has_text="docNdcg")).to_have_text(
        ["docNdcg.top10 on the 8 queries in both0.800 ▲ +0.300", "docNdcg.top10 on all 160.400"]
    )
    await expect(page.locator("#metrics td")).to_have_text(["0.400"] * 4)
    await expect(page.locator("#in-both td")).to_have_text(["0.800 ▲ +0.300"] * 4)
    await expect(page.locator(".checks")).to_contain_text("from 0.5 to 0.8 on the 8 in both query sets")


async def test_every_query_that_lost_is_counted_linked_and_can_be_searched(show, page, emulator):
    texts = [f"query {number}x" for number in range(70)]
    plant_evaluation(emulator, OLD, [result(text, 1) for text in texts])
    plant_evaluation(
        emulator, NEW, [result(text, number / 100) for number, text in enumerate(texts)], "tuned_search"
    )
    await show(NEW, "--baseline", OLD)
    lost = page.locator("#baseline section").first
    await expect(lost).to_contain_text("Of all 70 queries, 70 lost")
    await lost.get_by_role("link", name="query 9x").click()
    await expect_in_view(page.locator(".queries > .here", has_text="query 9x"))
    await lost.get_by_role("link", name="See all").click()
    await expect(page.locator("#shown")).to_have_text("70 of 70")
    await page.fill("#q", "69x")
    await open_afresh(page)
    await expect(page.locator(ROWS)).to_contain_text(["query 69x lost: was 1.000"])


@pytest.mark.parametrize("text", ["boots size", HOSTILE, "long " * 40])
async def test_a_querys_address_outlasts_its_place_in_the_list(show, page, emulator, text):
    plant_evaluation(emulator, OLD, [result(text, 0), result(f"{text}too", 0.5)])
    plant_evaluation(emulator, NEW, [result(text, 1), result(f"{text}too", 0.5)])
    path = await show(OLD)
    await page.locator(QUERIES).first.click()
    address = await page.evaluate("location.href")
    await show(NEW)
    await open_afresh(page, address)
    await expect(page.locator(".queries > .here b")).to_have_text(SPELT_OUT if text == HOSTILE else text)
    await expect(page.locator("#lost")).to_be_hidden()
    for gone in ("queries/1", "query/gone"):
        await open_afresh(page, f"{path.as_uri()}#{gone}")
        await expect(page.get_by_role("alert")).to_contain_text("is not in this report")
        await expect(page.locator(".here")).to_have_count(0)


async def test_a_gate_that_fails_does_not_lead_with_a_gain(page, emulator, tmp_path):
    options = ("--baseline", BASELINE, "--min", "docNdcg.top10=0.9", "--html", tmp_path / "gate.html")
    await asyncio.to_thread(command, emulator, "gate", CANDIDATE, *options)
    await page.goto((tmp_path / "gate.html").as_uri())
    await expect(page.locator("#headline")).to_have_text(
        "Failed. docNdcg.top10 is 0.8377; at least 0.9 needed."
    )
    await expect(page.locator("#finding")).to_contain_text("tuned_search is better")


async def test_a_list_that_is_cut_keeps_what_moved_and_says_what_it_lacks(show, page, emulator, monkeypatch):
    monkeypatch.setattr("ces_mcp.jobs.report_page.queries.MOST_QUERIES", 15)
    plant_evaluation(emulator, OLD, [result(f"q{n:02}", 1 if n < 20 else 0.5) for n in range(35)])
    plant_evaluation(emulator, NEW, [result(f"q{n:02}", 1) for n in range(35)], "tuned_search")
    await show(NEW, "--baseline", OLD)
    await expect(page.locator("#show option")).to_have_text(["All queries, out of 35 (15)", "Gained (15)"])
