"""Reading the report in a browser."""

import pytest
from playwright.async_api import expect

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
at_both_widths = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
ROWS = "#rows > :not([hidden])"
NAMES = f"{ROWS} > summary b"
OPENED = ".items > .here[open] > summary"


async def open_afresh(page, address=""):
    """As a colleague does, who has only the address."""
    address = address or await page.evaluate("location.href")
    await page.goto("about:blank")
    await page.goto(address)


async def expect_in_view(*locators):
    for locator in locators:
        await expect(locator).to_be_in_viewport(ratio=0.99)
