"""The conversations that went badly, a transcript and a draft, for the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp import names
from ces_mcp.jobs.conversations.draft import Draft
from ces_mcp.jobs.conversations.transcript import ShownEvent, ShownTurn, Transcript, TurnSignal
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
    section,
    to_the_minute,
    unbroken,
)
from ces_mcp.wording import as_text, clip, some, times, titled

MOST_CONVERSATIONS = 30
MAX_VALUE = 2000
MAX_SPEAKER = 24


def conversations(found: Triage) -> RenderableType:
    counts = ", ".join(f"{in_words(kind)} {count}" for kind, count in found.counts.items())
    hidden = len(found.conversations[MOST_CONVERSATIONS:])
    hint = [Text(), plain("Read one: ces-mcp conversations show ID", "dim")] if found.conversations else []
    return Group(
        plain(found.headline, "bold"),
        *lines([counts] if counts else [], indent=0),
        *(block for each in found.conversations[:MOST_CONVERSATIONS] for block in _conversation(each)),
        *gaps([], {"conversations; --json has them all": hidden} if hidden else {}),
        *hint,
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


def conversations_show(found: Transcript) -> RenderableType:
    turns = [turn.clipped(MAX_VALUE) for turn in found.turns]
    width = max((len(_label(event)) for turn in turns for event in turn.events), default=0)
    return Group(
        plain(found.headline, "bold"),
        *(block for turn in turns for block in _turn(turn, width)),
        *gaps(["The ends of long values; --json has them whole"] if turns != found.turns else [], {}),
        Text(),
        *facts(("Started", found.start_time and f"{to_the_minute(found.start_time)} UTC")),
        *(unbroken(name) for name in (found.result, found.conversation) if name),
    )


def _turn(turn: ShownTurn, width: int) -> Blocks:
    waited = "" if turn.wait_seconds is None else f"waited {turn.wait_seconds:.1f} s"
    slowest = f"slowest: {turn.slowest} {turn.slowest_seconds:.1f} s" if turn.slowest else ""
    heading = joined(
        "  ",
        plain(f"Turn {turn.turn}", "bold"),
        plain("FAILED", "bold red") if turn.failed else "",
        *(plain(each, "dim") for each in (waited, slowest, turn.conversation)),
    )
    rows = [*((_label(event), _event(event)) for event in turn.events), *map(_turn_signal, turn.signals)]
    padded = ((label.ljust(width), cell) for label, cell in rows)
    return section(heading, facts(*padded, indent=2) or lines([plain("Nothing was recorded.", "dim")]))


def _label(event: ShownEvent) -> str:
    speaker = " ".join(event.agent.split()) if event.kind == "agent" else ""
    return clip(speaker, MAX_SPEAKER) or titled(event.kind)


def _event(event: ShownEvent) -> Text:
    if event.kind == "transfer":
        return joined(" ", event.agent and f"from {event.agent}", "to", plain(event.to, "bold"))
    if event.kind not in ("call", "response"):
        return plain(event.text or as_text(event.values), "dim" if event.kind == "platform" else "")
    remarks = {
        f"{event.seconds or 0:.1f} s": event.seconds is not None,
        "faked": event.faked,
        "only in a span": event.only_in_span,
        "no response": event.unanswered,
        f"answered on turn {event.answered_on_turn}": event.answered_on_turn,
        f"called on turn {event.called_on_turn}": event.called_on_turn,
    }
    about = plain(", ".join(remark for remark, holds in remarks.items() if holds), "dim")
    return joined(
        "\n",
        joined("  ", plain(event.tool, "bold"), as_text(event.args) if event.args else "", about),
        plain(f"→ {as_text(event.response)}", "red" if event.failed else "") if event.response else "",
        plain(f"→ error: {event.error}", "red") if event.error else "",
    )


def _turn_signal(signal: TurnSignal) -> tuple[str, Text]:
    kind = plain(titled(signal.kind), "red")
    return "Signal", joined("  ", kind, plain(signal.subject, "bold"), signal.excerpt)


def conversations_draft(made: Draft) -> RenderableType | None:
    if made.path:
        return Group(plain(made.headline), unbroken(made.path))
    print_data(render(made.evaluation, as_json=False))
    say(made.headline)
    warn(made.notices)
    return None
