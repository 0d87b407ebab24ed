"""Running a command's question, and printing its answer."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from rich.console import RenderableType

from ces_mcp.client import Client
from ces_mcp.domain.answer import Answer
from ces_mcp.models.base import Json
from ces_mcp.render import terminal
from ces_mcp.render.console import ProgressBar
from ces_mcp.render.streams import print_data, say, warn
from ces_mcp.settings import SAMPLE_NOTICE, Settings

T = TypeVar("T")
A = TypeVar("A", bound=Answer)


def ask(settings: Settings, question: Callable[[Client], Awaitable[T]]) -> T:
    """Puts a question to a client that shows its progress and its messages on stderr."""

    def tell(message: str) -> None:
        bar.hide()
        say(message)

    async def session() -> T:
        async with Client(**dict(settings), on_progress=bar.report, on_message=tell) as ces:
            return await question(ces)

    if settings.demo:
        say(SAMPLE_NOTICE)
    bar = ProgressBar()
    try:
        return asyncio.run(session())
    finally:
        bar.hide()


def call_tool(settings: Settings, tool: str, arguments: Json) -> Json:
    return ask(settings, lambda ces: ces.call(tool, **arguments))


def show(answer: A, view: Callable[[A], RenderableType], as_json: bool) -> None:
    if as_json:
        print_json(answer.to_json())
    else:
        terminal.show(view(answer))
        warn(answer.notices)


def print_json(value: Any) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    # JSON escapes the low control characters. Terminals also act on the high ones, and a CI log on ##[.
    text = text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)})
    print_data(text.replace("##[", "#\\u0023[") + "\n")
