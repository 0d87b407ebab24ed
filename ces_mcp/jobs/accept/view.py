"""What was accepted, for the terminal."""

from rich.console import Group, RenderableType

from ces_mcp.jobs.accept.answer import Acceptance, Acceptances
from ces_mcp.jobs.suite.view import edit_lines
from ces_mcp.render.terminal import Blocks, in_words, joined, lines, on_turn, plain, section


def accept(done: Acceptances) -> RenderableType:
    refused = (f"{each.name}: {each.reason}" for each in done.refused)
    return Group(
        *(block for each in done.accepted for block in _acceptance(each)),
        *section(plain("Refused", "bold red"), lines(refused)),
    )


def _acceptance(accepted: Acceptance) -> Blocks:
    failing = (
        joined(", ", f"still failing: {in_words(each.cause)}", each.subject, on_turn(each.turn))
        for each in accepted.still_failing
    )
    heading = joined("  ", plain(accepted.headline, "bold"), plain(accepted.file, "dim"))
    return [heading, *edit_lines(accepted.edits), *lines(failing, indent=4)]
