"""A run in one reply: the counts, and the failures grouped by cause."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import ClassVar, Self

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ces_mcp import names
from ces_mcp.analysis.results.digest import Digest
from ces_mcp.analysis.results.findings import Cause, Finding, Note, NoteKind, detail
from ces_mcp.analysis.runs.run_results import RunResults
from ces_mcp.domain.answer import Answer
from ces_mcp.domain.runs.run import Tally
from ces_mcp.models.base import Report
from ces_mcp.wording import MAX_LABEL, clip

# With the tool as subject, a detail would only repeat these.
_SELF_EXPLANATORY = (Cause.MISSING_TOOL_CALL, Cause.UNEXPECTED_TOOL_CALL)
# The notes that may hide a real fault behind a pass.
SUSPICIOUS_NOTES = (NoteKind.CHANGED_NUMBERS, NoteKind.HALLUCINATION_NOT_COUNTED, NoteKind.ERROR_NOT_COUNTED)


class Counts(Report):
    total: int
    passed: int
    failed: int
    errored: int
    skipped: int
    cancelled: int
    pending: int
    unknown: int = 0
    """Neither read nor counted by Google."""


class CauseExample(Report):
    evaluation: str
    turn: int | None = None
    detail: str = ""
    diagnostic_summary: str = ""
    result: str
    miscounted: SkipJsonSchema[bool] = Field(default=False, exclude=True)


class CauseCount(Report):
    cause: Cause
    subject: str = ""
    count: int
    """Of results. One result can have several causes."""
    secondary: int = 0
    """In how many of them an earlier finding may be the root."""
    example: CauseExample
    evaluation_count: int | None = None
    """Given where repeats make it less than `count`."""
    other_evaluations: list[str] = Field(default_factory=list)

    def clipped(self) -> Self:
        evident = self.subject and self.cause in _SELF_EXPLANATORY and not self.example.miscounted
        shown = {"detail": "" if evident else self.example.detail, "diagnostic_summary": ""}
        example = self.example.model_copy(update=shown)
        return self.model_copy(update={"example": example, "other_evaluations": []})


class Flaky(Report):
    evaluation: str
    passed: str


class TagCount(Report):
    tag: str
    evaluations: int
    failing: int
    """How many of them have a failed result."""
    passed: str
    """Passed of judged results, such as 3/5."""
    pass_rate: float | str


class NoteCount(Report):
    kind: NoteKind
    count: int
    example: CauseExample | None = None


class Summary(Answer):
    max_chars = 7800
    shares: ClassVar = {"causes": 1, "flaky": 0.5, "by_tag": 0.5}

    counts: Counts
    pass_rate: float | str
    """passed / (passed + failed), or "no data"."""
    pass_rate_of_total: float | str
    complete: bool
    state: str
    run: str
    display_name: str = ""
    app_version: str = ""
    since_then: str = ""
    """If no run was named: what runs of a few tests have shown since this one."""
    error: str = ""
    lacking: list[str] = Field(default_factory=list)
    causes: list[CauseCount] = Field(default_factory=list)
    flaky: list[Flaky] = Field(default_factory=list)
    by_tag: list[TagCount] = Field(default_factory=list)
    notes: list[NoteCount] = Field(default_factory=list)
    snapshot: SkipJsonSchema[str] = Field(default="", exclude=True)
    """The file that the run was read from, if any."""

    def clippings(self) -> Iterator[Self]:
        tags = [each.model_copy(update={"tag": clip(each.tag, MAX_LABEL)}) for each in self.by_tag]
        yield self.model_copy(update={"causes": [cause.clipped() for cause in self.causes], "by_tag": tags})

    @property
    def title(self) -> str:
        return self.display_name or names.id_of(self.run)


def summarize(results: RunResults) -> Summary:
    counts = count(results)
    mixed = [(id_, tally) for id_, tally in results.tallies.items() if tally.passed and tally.failed]
    mixed.sort(key=lambda pair: (pair[1].passed / pair[1].judged, pair[0]))
    return Summary(
        counts=counts,
        pass_rate=rate(counts.passed, counts.passed + counts.failed),
        pass_rate_of_total=rate(counts.passed, counts.total),
        complete=results.complete,
        state=results.run.state,
        run=results.run.name,
        display_name=results.run.display_name,
        app_version=results.run.version,
        error=results.error,
        lacking=results.lacking,
        causes=_causes(results),
        flaky=[Flaky(evaluation=results.label(id_), passed=str(tally)) for id_, tally in mixed],
        by_tag=_by_tag(results),
        notes=note_counts(results),
    )


def count(results: RunResults) -> Counts:
    """Failures are read first, so a part of a run is no fair sample: Google's own counts fill the gap."""
    verdicts = Counter(digest.verdict for digest in results.digests)
    read = [verdicts[verdict] for verdict in ("pass", "fail", "error", "skipped", "cancelled")]
    if len(results.digests) < results.total:
        own = results.run.progress
        reported = [
            own.passed,
            own.failed,
            own.errored,
            own.completed - own.passed - own.failed,
            own.cancelled,
        ]
        filled = [max(ours, theirs) for ours, theirs in zip(read, reported, strict=True)]
        read = filled if sum(filled) + verdicts["pending"] <= results.total else read
    rest = results.total - sum(read)
    pending = verdicts["pending"] if results.run.finished else rest
    named = dict(zip(("passed", "failed", "errored", "skipped", "cancelled"), read, strict=True))
    return Counts(total=results.total, **named, pending=pending, unknown=rest - pending)


def rate(part: int, whole: int) -> float | str:
    # Rounded down, so that one failure in a large run never shows as 1.
    return part * 10_000 // whole / 10_000 if whole else "no data"


def _by_tag(results: RunResults) -> list[TagCount]:
    """Those with the most failing evaluations come first: a small tag's rate swings widely by chance alone."""
    counts = []
    for tag, ids in results.by_tag.items():
        tallies = [results.tallies[id_] for id_ in ids]
        whole = Tally.sum(tallies)
        counts.append(
            TagCount(
                tag=tag,
                evaluations=len(ids),
                failing=sum(tally.failed > 0 for tally in tallies),
                passed=str(whole),
                pass_rate=rate(whole.passed, whole.judged),
            )
        )
    return sorted(counts, key=lambda each: (-each.failing, each.evaluations, each.tag))


def _example(results: RunResults, digest: Digest, remark: Finding | Note) -> CauseExample:
    label = results.label(digest.evaluation_id)
    account = digest.diagnostic_summary if isinstance(remark, Finding) else ""
    return CauseExample(
        evaluation=label,
        turn=remark.turn,
        detail=detail(remark),
        diagnostic_summary=account,
        result=digest.name,
        miscounted=isinstance(remark, Finding) and remark.miscounted,
    )


def _causes(results: RunResults) -> list[CauseCount]:
    groups: dict[tuple[Cause, str], dict[str, tuple[Digest, Finding]]] = defaultdict(dict)
    for digest in results.digests:
        for finding in digest.findings:
            groups[finding.cause, finding.subject].setdefault(digest.name, (digest, finding))
    causes = []
    for (cause, subject), group in groups.items():
        leading = [(digest, finding) for digest, finding in group.values() if finding is digest.findings[0]]
        example = _example(results, *(leading or list(group.values()))[0])
        affected = Counter(digest.evaluation_id for digest, _ in group.values())
        labels = (results.label(evaluation_id) for evaluation_id, _ in affected.most_common())
        causes.append(
            CauseCount(
                cause=cause,
                subject=subject,
                count=len(group),
                secondary=len(group) - len(leading),
                example=example,
                evaluation_count=len(affected) if len(affected) < len(group) else None,
                other_evaluations=[label for label in labels if label != example.evaluation],
            )
        )
    return sorted(causes, key=lambda cause: (-cause.count, cause.secondary, cause.cause, cause.subject))


def note_counts(results: RunResults) -> list[NoteCount]:
    counts: dict[NoteKind, NoteCount] = {}
    for digest in results.digests:
        for kind, note in {note.kind: note for note in reversed(digest.notes)}.items():
            if kind not in counts:
                example = _example(results, digest, note) if kind in SUSPICIOUS_NOTES else None
                counts[kind] = NoteCount(kind=kind, count=0, example=example)
            counts[kind].count += 1
    return sorted(counts.values(), key=lambda note: (note.example is None, -note.count, note.kind))
