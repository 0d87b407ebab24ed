"""The diff of two states of the app, and how a large one is given a part at a time."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ces_mcp.analysis.edits.diff import FileDiff
from ces_mcp.analysis.edits.unified import Excerpt, excerpts, heading, json_size, pieces, unified
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import ArgumentError, did_you_mean, quoted
from ces_mcp.models.base import Report
from ces_mcp.wording import MAX_LABEL, clip, counted

CONTEXT = 3
_MOST_FILES = 100
_LINES_OF_A_PIECE = 8
_MORE = "This is page {} of {}. Ask again with `page`, or with `path` for one file or folder."
Change = Literal["added", "removed", "changed", "renamed"]


class ChangedFile(Report):
    path: str
    resource: str = ""
    """Its display name, if the path does not spell it."""
    change: Change
    was: str = ""
    """Its path before it was renamed."""
    added: int = 0
    removed: int = 0
    """`added` and `removed` count lines."""

    @classmethod
    def of(cls, file: FileDiff) -> Self:
        change = _change_to(file)
        return cls(
            path=file.path,
            resource=clip(file.label, MAX_LABEL),
            change=change,
            was=file.old_path if change == "renamed" else "",
            added=sum(len(block.new) for block in file.blocks),
            removed=sum(len(block.old) for block in file.blocks),
        )


class AppDiff(Answer):
    max_chars = 16_000

    headline: str
    before: str
    after: str
    files: list[ChangedFile] = Field(default_factory=list)
    diff: str = ""
    more: str = ""
    """How to get what there was no room for."""

    diffs: SkipJsonSchema[tuple[Any, ...]] = Field(default=(), exclude=True, repr=False)
    page: SkipJsonSchema[int] = Field(default=1, exclude=True)

    @classmethod
    def of(cls, files: Sequence[FileDiff], before: str, after: str, between: str) -> Self:
        listed = list(map(ChangedFile.of, files))
        lines = (
            f"{counted(sum(f.added for f in listed), 'line')} added, {sum(f.removed for f in listed)} removed"
        )
        found = (
            f"{counted(len(files), 'file')} changed {between}: {lines}."
            if files
            else f"Nothing changed {between}."
        )
        text = unified(excerpt for file in files for excerpt in excerpts(file, CONTEXT))
        return cls(headline=found, before=before, after=after, files=listed, diff=text, diffs=tuple(files))

    def brief(self, budget: int = 0) -> Self:
        """A large diff comes a page at a time, and the first lists the files."""
        limit = self.limit_within(budget)
        if self.size() <= limit and self.page == 1:
            return self
        most = min(_MOST_FILES, limit // 300)
        cut = {"files": count} if (count := len(self.files[most:])) else {}
        bare = self.model_copy(update={"files": [], "diff": "", "more": _MORE})
        listing = bare.model_copy(update={"files": self.files[:most], "left_out": cut})
        pages = _pages(
            self.diffs, *(limit - each.size() - len(',"diff":""') - 20 for each in (listing, bare))
        )
        if self.page > len(pages):
            raise ArgumentError(f"page: the diff has {counted(len(pages), 'page')}.")
        more = _MORE.format(self.page, len(pages)) if len(pages) > 1 else ""
        return (listing if self.page == 1 else bare).model_copy(
            update={"diff": pages[self.page - 1], "more": more}
        )


def _change_to(file: FileDiff) -> Change:
    if not file.new_path:
        return "removed"
    if not file.old_path:
        return "added"
    return "changed" if file.old_path == file.new_path else "renamed"


def selected(files: Sequence[FileDiff], path: str) -> list[FileDiff]:
    """Those at or under the path, which may end in a line's number, as a suspect's place does."""
    within = re.sub(r":\d+$", "", path.strip()).replace("\\", "/").removeprefix("./").rstrip("/")
    if within in ("", "."):
        return list(files)
    own = [f for f in files if any(f"{each}/".startswith(f"{within}/") for each in (f.new_path, f.old_path))]
    if files and not own:
        nearest = did_you_mean(within, [each.path for each in files])
        raise ArgumentError(
            f"No file that changed is at or under {quoted(within)}.{nearest} Give no path for all."
        )
    return own


def _pages(files: Sequence[FileDiff], first_room: int, room: int) -> list[str]:
    pages, left, last = [""], first_room, None
    for file in files:
        for text in _hunks_within(file, room - json_size(heading(file))):
            if json_size(text if file is last else heading(file) + text) > left:
                pages, left, last = [*pages, ""], room, None
            pages[-1] += (more := text if file is last else heading(file) + text)
            left, last = left - json_size(more), file
    return pages


def _hunks_within(file: FileDiff, room: int) -> Iterator[str]:
    """A hunk that no page can hold is cut into pieces, and in the end so are its lines."""
    for excerpt in excerpts(file, CONTEXT):
        if json_size(text := excerpt.text()) <= room:
            yield text
            continue
        for piece in (piece for block in excerpt.blocks for piece in pieces(block, _LINES_OF_A_PIECE)):
            texts = (
                Excerpt(file, (piece,), 0).text(widest) for widest in (0, room // 3, room // 12, room // 60)
            )
            yield next(
                (each for each in texts if json_size(each) <= room), Excerpt(file, (piece,), 0).text(9)
            )
