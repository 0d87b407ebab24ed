"""The conversations that went badly, and a draft, for the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp import names
from ces_mcp.jobs.conversations.draft import Draft
from ces_mcp.jobs.conversations.triage import FlaggedConversation, Signal, Triage
from ces_mcp.jobs.suite.writing.rendering import render
from ces_mcp.render.streams import print_data, say, warn
from ces_mcp.render.terminal import (
    Blocks,
    TableCell,
    facts,
    gaps,
    in_words,
    joined,
    lines,
    plain,
    to_the_minute,
    unbroken,
)
from ces_mcp.wording import some, times, titled

MOST_CONVERSATIONS = 30


def conversations(found: Triage) -> RenderableType:
    counts = ", ".join(f"{in_words(kind)} {count}" for kind, count in found.counts.items())
    hidden = len(found.conversations[MOST_CONVERSATIONS:])
    return Group(
        plain(found.headline, "bold"),
        *lines([counts] if counts else [], indent=0),
        *(block for each in found.conversations[:MOST_CONVERSATIONS] for block in _conversation(each)),
        *gaps([], {"conversations; --json has them all": hidden} if hidden else {}),
    )


def _conversation(found: FlaggedConversation) -> Blocks:
    started = plain(to_the_minute(found.start_time), "dim")
    details = facts(
        *map(_signal, found.signals),
        ("Untested", plain(some(found.untested), "yellow")),
        ("Alike", some([names.id_of(name) for name in found.alike], 3)),
        indent=2,
    )
    return [Text(), joined("  ", plain(names.id_of(found.name), "bold"), started), *details]


def _signal(signal: Signal) -> tuple[str, TableCell]:
    repeats = plain(times(signal.times), "dim") if signal.times > 1 else ""
    kind = plain(titled(signal.kind), "red")
    return f"Turn {signal.turn}", joined("  ", kind, plain(signal.subject, "bold"), signal.excerpt, repeats)


def conversations_draft(made: Draft) -> RenderableType | None:
    if made.path:
        return Group(plain(made.headline), unbroken(made.path))
    print_data(render(made.evaluation, as_json=False))
    say(made.headline)
    warn(made.notices)
    return None
