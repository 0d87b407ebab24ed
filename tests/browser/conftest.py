import asyncio
import os
import shutil

import pytest

from tests.support.reporting import command

CHROMIUMS = ("chromium", "chromium-browser", "google-chrome")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
async def page():
    """Its test fails on any console error or dialog, and on any request but for the file that it opens."""
    from playwright.async_api import async_playwright

    chromium = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, CHROMIUMS)), None)
    assert chromium, "Install Chromium, or set CHROMIUM to its path."
    problems = []

    def on_request(request):
        if not (request.is_navigation_request() and request.url.startswith("file:")):
            problems.append(request.url)

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = await browser.new_page(viewport={"width": 1200, "height": 900}, offline=True)
        page.on("console", lambda line: line.type in ("error", "warning") and problems.append(line.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: problems.append(dialog.message))
        page.on("request", on_request)
        yield page
        await browser.close()
    assert not problems


@pytest.fixture
def show(page, emulator, tmp_path):
    """Writes a report, always to the same file, and opens it."""

    async def open_report(*arguments, size=None):
        path = tmp_path / "report.html"
        done = await asyncio.to_thread(command, emulator, "report", *arguments, "-o", path)
        assert done.exit_code == 0, done.stderr
        await page.set_viewport_size(size or {"width": 1280, "height": 800})
        await page.goto("about:blank")
        await page.goto(path.as_uri())
        return path

    return open_report
