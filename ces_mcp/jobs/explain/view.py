"""One result: each finding, with what was expected against what was observed."""

from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp.analysis.results.explanation import Explanation, TranscriptLine
from ces_mcp.analysis.results.findings import Finding, Note
from ces_mcp.render.differences import Piece, literal, pieces
from ces_mcp.render.terminal import (
    Blocks,
    TableCell,
    facts,
    gaps,
    in_words,
    joined,
    lines,
    on_turn,
    plain,
    section,
    unbroken,
)
from ces_mcp.wording import as_text, titled

_VERDICTS = {"pass": "green", "fail": "red"}


def explain(found: Explanation) -> RenderableType:
    verdict = plain(found.verdict.upper(), f"bold {_VERDICTS.get(found.verdict, 'yellow')}")
    scores = (
        (
            "not scored" if rubric.score is None else f"{rubric.score:g}",
            joined("\n", rubric.rubric, plain(rubric.reason, "dim")),
        )
        for rubric in found.rubrics
    )
    return Group(
        joined("  ", verdict, plain(found.evaluation, "bold"), plain(found.app_version, "dim")),
        *facts(("Task", found.task), ("Persona", found.persona)),
        *(block for finding in found.findings for block in _finding(finding)),
        *section("Google's account", lines([found.diagnostic_summary] if found.diagnostic_summary else [])),
        *(block for note in found.notes for block in _note(note)),
        *section(
            "Conversation", facts(*(said for line in found.transcript for said in _line(line)), indent=2)
        ),
        *section("Rubrics (these do not count)", facts(*scores, indent=2)),
        *gaps(found.lacking, found.left_out),
        Text(),
        unbroken(found.result),
    )


def _finding(finding: Finding) -> Blocks:
    cause = plain(titled(finding.cause), "bold red")
    heading = joined("  ", cause, plain(finding.subject, "bold"), on_turn(finding.turn))
    details = facts(
        ("User", finding.user_input),
        *sides(finding.expected, finding.observed),
        ("Reason", finding.reason),
        ("Author", finding.expectation_note),
        indent=2,
    )
    return [Text(), heading, *details]


def _note(note: Note) -> Blocks:
    heading = joined("  ", plain(f"Note: {in_words(note.kind)}", "bold yellow"), on_turn(note.turn))
    return [Text(), heading, *facts(*sides(note.expected, note.observed), ("Reason", note.reason), indent=2)]


def sides(expected: object, observed: object) -> list[tuple[str, TableCell]]:
    return list(zip(("Expected", "Observed"), diff(_value(expected), _value(observed)), strict=True))


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key} = {literal(item)}" for key, item in value.items()) or "(absent)"
    return "" if value is None else as_text(value)


def diff(expected: str, observed: str) -> tuple[Text, Text]:
    """Both texts, with the words that only one of them has marked: green in the first, red in the second."""
    if not (expected and observed):
        return plain(expected), plain(observed)
    old, new = pieces(expected, observed)
    return _styled(old, "bold green"), _styled(new, "bold red")


def _styled(side: list[Piece], style: str) -> Text:
    return Text().join(plain(text, style if differs else "") for text, differs in side)


def _line(line: TranscriptLine) -> list[tuple[str, TableCell]]:
    actions = plain(", ".join(line.actions), "dim")
    said: list[tuple[str, TableCell]] = [
        ("User", line.user),
        ("Platform", plain(line.platform, "dim")),
        ("Agent", joined("\n", actions, line.agent)),
    ]
    first = next((who for who, words in said if words), "")
    return [(f"{line.turn if who == first else ' '} {who}", words) for who, words in said]
