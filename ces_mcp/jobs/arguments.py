"""The parameters that several jobs take."""

from datetime import date, datetime
from typing import Annotated

from ces_mcp import names
from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.models.times import moment_of
from ces_mcp.registry.job import Arg
from ces_mcp.registry.tool import Ref
from ces_mcp.sources.workspace import RunName

REDACT_HELP = "Mask authors, email addresses, and phone and account numbers"

FullRun = Annotated[
    RunName,
    Ref(names.RUN),
    Arg(
        "A run's id, display name, latest or latest:DATASET. Default: the newest full run",
        key="name",
    ),
]
Baseline = Annotated[RunName, Ref(names.RUN), Arg("Default: the previous comparable run", metavar="RUN")]
DryRun = Annotated[bool, Arg("Show what would change, and change nothing", harmless=True)]
Redact = Annotated[bool, Arg(REDACT_HELP, has_variable=True)]
Encoding = Annotated[str, Arg("For a file that is not Unicode: shift_jis, cp1251", metavar="NAME")]
Moment = str | date | datetime
"""A date or a time, or a span such as 90d."""


def start_of(since: Moment, example_span: str) -> datetime:
    if (start := moment_of(str(since))) is None:
        raise ArgumentError(
            f"since: {quoted(str(since))} is neither a date, such as 2026-01-31, nor a span, such as "
            f"{example_span} or 12h."
        )
    return start
