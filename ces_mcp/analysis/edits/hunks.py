"""One edit that can change what the app does: a sentence, a few lines of code, a setting or a member of a list."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from ces_mcp.analysis.edits.code import is_tidying
from ces_mcp.analysis.edits.diff import Block, FileDiff, PartDiff
from ces_mcp.analysis.edits.statements import without_numbering
from ces_mcp.analysis.terms import rule_words, terms
from ces_mcp.domain.redaction import MASK
from ces_mcp.domain.secret_patterns import MARK
from ces_mcp.domain.states.lines import text_of
from ces_mcp.domain.states.parts import Part
from ces_mcp.models.repair import FieldPath


class Form(Enum):
    PROSE = auto()
    CODE = auto()
    SETTING = auto()
    ORDER = auto()
    WHOLE = auto()
    """The resource came or went."""


@dataclass(frozen=True, eq=False)
class Hunk:
    within: PartDiff
    file: FileDiff
    form: Form
    field: FieldPath
    lines: Block
    """The positions of its lines in the file."""
    line: int
    """The number of its first line in the new file, or in the old one if the file went."""
    removed: str = ""
    added: str = ""
    context: str = ""
    """For a reader: what it lies within, and the lines on each side."""
    around: str = ""
    """For a ranking: the text beside it, or what names the member of a list that it is in."""
    governed: str = ""
    """The code whose effect it decides."""
    is_move: bool = False
    """Whether all that it removed or added is elsewhere in the file's other side."""
    is_fragment: bool = False
    """Whether it is a few lines of a longer run of code that came or went, and that acts as a whole."""

    @cached_property
    def part(self) -> Part:
        return self.within.part

    @cached_property
    def references(self) -> frozenset[str]:
        """The names by which a finding may refer to its resource."""
        sides = filter(None, (self.within.before, self.within.after))
        return frozenset(filter(None, (name for part in sides for name in (part.path, part.label))))

    @cached_property
    def top_field(self) -> str:
        return str(self.field[0]) if self.field else ""

    @property
    def undone(self) -> "Hunk":
        return replace(self, removed=self.added, added=self.removed)

    @property
    def is_a_rotation(self) -> bool:
        """Two passwords may share a mark, and then only the entry that changed one tells them apart."""
        return any(mark["new"] for mark in MARK.finditer(self.added))

    @cached_property
    def changes_a_rule(self) -> bool:
        return self.form is not Form.CODE and rule_words(self.removed) != rule_words(self.added)

    @cached_property
    def changes_a_figure(self) -> bool:
        old, new = (terms(without_numbering(side)).keys() for side in (self.removed, self.added))
        return bool(old and new) and any(t[0].isdigit() or MASK.match(t) or MARK.match(t) for t in old ^ new)

    @cached_property
    def only_rewords(self) -> bool:
        """Whether it says much the same, with no figure changed, no rule turned round and no item struck out."""
        if self.form is Form.CODE:
            return is_tidying(self.removed, self.added, *(text_of(s) for s in (self.file.old, self.file.new)))
        old, new = terms(self.removed).keys(), terms(self.added).keys()
        if (
            self.form is not Form.PROSE
            or self.changes_a_rule
            or self.changes_a_figure
            or not new
            or new < old
        ):
            return False
        return bool(old) and 2 * len(old & new) >= max(len(old), len(new))
