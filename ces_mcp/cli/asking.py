"""Running a command's question, with its progress and its messages on stderr."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import TypeVar

from ces_mcp.assembly import build_dispatcher
from ces_mcp.journal import Progress
from ces_mcp.models.base import Json
from ces_mcp.registry.dispatch import LOCAL, Dispatcher
from ces_mcp.render.streams import say
from ces_mcp.render.terminal import ProgressBar
from ces_mcp.settings import SAMPLE_NOTICE, Settings

T = TypeVar("T")


def ask(
    settings: Settings, question: Callable[[Dispatcher, Progress, Callable[[str], None]], Awaitable[T]]
) -> T:
    def tell(message: str) -> None:
        bar.hide()
        say(message)

    async def asking() -> T:
        async with aclosing(build_dispatcher(settings)) as dispatcher:
            return await question(dispatcher, bar.report, tell)

    if settings.demo:
        say(SAMPLE_NOTICE)
    bar = ProgressBar()
    try:
        return asyncio.run(asking())
    finally:
        bar.hide()


def call_tool(settings: Settings, tool: str, arguments: Json) -> Json:
    return ask(
        settings, lambda dispatcher, progress, _: dispatcher.call(tool, arguments, LOCAL, progress)
    ).data
