"""A diff, for the terminal or a pipe."""

import click

from ces_mcp.jobs.diff.answer import AppDiff, ChangedFile
from ces_mcp.render.streams import warn
from ces_mcp.wording import printable

_LINES_OF_A_SCREEN = 60
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def diff(found: AppDiff) -> None:
    """It goes round rich, which would wrap lines and strip the space that begins an empty one."""
    lines = found.diff.split("\n")[:-1]
    is_large = len(lines) > _LINES_OF_A_SCREEN
    # A file that was only renamed has no lines to show.
    listed = [f"  {_summary(each)}" for each in found.files if is_large or not (each.added or each.removed)]
    click.secho(printable(found.headline), bold=True)
    for line in (*listed, *([""] if lines else ())):
        click.echo(printable(line))
    for line in lines:
        click.secho("\t".join(map(printable, line.split("\t"))), fg=_COLOURS.get(line[:1]))
    warn(found.notices)


def _summary(file: ChangedFile) -> str:
    change = {"changed": "", "renamed": f" (was {file.was})"}.get(file.change, f" ({file.change})")
    return f"{file.path}{change}  +{file.added} -{file.removed}  {file.resource}".rstrip()
