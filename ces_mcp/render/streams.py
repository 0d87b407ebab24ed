"""Standard output and error, made safe for any text: in a legacy code page, and in a GitHub Actions log."""

import codecs
import io
import json
import os
import re
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

import click

from ces_mcp.wording import printable

_SPELL_OUT = "ces_mcp.spell_out"
# The charts and marks that we draw would be unreadable as escapes.
_PLAIN_SIGNS = str.maketrans("▁▂▃▄▅▆▇█░", "_.,-=+*#.") | str.maketrans({"…": "...", "→": "->"})
# The runner obeys a line that starts with two colons, and its older form anywhere in a line.
_COMMAND_START = re.compile(r"(?:^|\r)[^\w\r\n]*?:(?=:)|##(?=\[)", re.MULTILINE)


@contextmanager
def safe_streams() -> Iterator[None]:
    """It guards text. Bytes pass unchanged, so output that a program reads goes through `print_data`."""
    codecs.register_error(_SPELL_OUT, _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # click would go round a stream that is ASCII, and write UTF-8 itself.
            is_ascii = codecs.lookup(stream.encoding).name == "ascii"
            stream.reconfigure(encoding="utf-8" if is_ascii else None, errors=_SPELL_OUT)
    with ExitStack() as redirections:
        if _in_github_actions():
            redirections.enter_context(redirect_stdout(_InertLog(sys.stdout)))
            redirections.enter_context(redirect_stderr(_InertLog(sys.stderr)))
        yield


def print_data(text: str) -> None:
    """Prints the text exactly, in UTF-8. If the runner could obey it, stderr tells the runner not to."""
    token = secrets.token_hex() if _in_github_actions() and _COMMAND_START.search(text) else ""
    if token:
        click.echo(f"::stop-commands::{token}".encode(), err=True)
    click.echo(text.encode(), nl=False)
    if token:
        click.echo(f"::{token}::".encode(), err=True)


def _in_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(_PLAIN_SIGNS)
    return lacking.encode("ascii", "backslashreplace").decode(), error.end


class _InertLog:
    """A stream that breaks each of the runner's commands with a backslash.

    To stop commands instead would add lines to the output, and `head` or `tail` could drop one of them.
    """

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(_COMMAND_START.sub(r"\g<0>\\", text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def say(text: str) -> None:
    click.echo(printable(text), err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}")


def print_json(value: Any) -> None:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    # JSON escapes the low control characters. Terminals also act on the high ones, and a CI log on ##[.
    text = text.translate({code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)})
    print_data(text.replace("##[", "#\\u0023[") + "\n")
