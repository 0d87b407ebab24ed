"""An answer's references, and which of its words rest on each. Google's offsets count UTF-8 bytes."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from ces_mcp.errors import quoted
from ces_mcp.jobs.search.metrics import finite
from ces_mcp.models import search
from ces_mcp.models.base import Json, Report

EXCERPT_CHARS = 400
URI_KEYS = ("uri", "url", "link")

_INDEX = re.compile(r"[0-9]{1,9}")
_WORD = re.compile(r"[^\W_]")
# A list or a citation leaves a marker behind once the claims are taken out: "1." or "[2, 3]".
_MARKER = re.compile(r"^[ \t]*\d+[.)](?!\d)|\[[\d, ]+\]", re.MULTILINE)


@dataclass
class ClaimSpan:
    start: int
    end: int
    text: str
    references: list[int] = field(default_factory=list)
    score: float | None = None
    exempt: bool = False
    """Google decided that the span states nothing to check."""
    judged: bool = False
    """A grounding support marks the span, and not only a citation."""


def spans_of(answer: search.Answer, warn: Callable[[str], None]) -> list[ClaimSpan]:
    """Returns the spans in reading order. A citation and a grounding support for the same words make one span."""
    text = answer.answer_text.encode()
    spans: dict[tuple[int, int], ClaimSpan] = {}
    marks: dict[str, tuple[search.AnswerCitation | search.AnswerGroundingSupport, ...]] = {
        "citations": answer.citations,
        "groundingSupports": answer.grounding_supports,
    }
    for key, listed in marks.items():
        for position, mark in enumerate(listed):
            where = f"{key}[{position}]"
            start, end = _bounds(text, mark, where, warn)
            if start >= end:
                continue
            span = spans.setdefault((start, end), ClaimSpan(start, end, text[start:end].decode()))
            cited = _indexes(mark.sources, len(answer.references), where, warn)
            span.references = list(dict.fromkeys([*span.references, *cited]))
            if isinstance(mark, search.AnswerGroundingSupport):
                span.judged, span.score = True, finite(mark.grounding_score)
                span.exempt = not (mark.grounding_check_required or mark.sources or span.score is not None)
    ordered = [spans[bounds] for bounds in sorted(spans)]
    judged = [span for span in ordered if span.judged]
    citing = [span for span in ordered if span.references]
    for span in judged:
        if not (span.references or span.exempt):
            # One citation can run over several claims.
            span.references = next((c for c in citing if _covered(text, span, [c])), span).references
    return [span for span in ordered if span.judged or not _is_repeat(text, span, judged)]


def _is_repeat(text: bytes, citation: ClaimSpan, judged: list[ClaimSpan]) -> bool:
    """Says whether other claims have all the citation's words and sources, though they are cut elsewhere."""
    within = [span for span in judged if _overlap(span, citation)]
    sources = {reference for span in within for reference in span.references}
    return sources.issuperset(citation.references) and _covered(text, citation, within)


def _overlap(one: ClaimSpan, other: ClaimSpan) -> bool:
    return one.start < other.end and other.start < one.end


def _covered(text: bytes, span: ClaimSpan, others: list[ClaimSpan]) -> bool:
    """Says whether the other spans hold every word of this one."""
    touching = [other for other in others if _overlap(span, other)]
    return bool(touching) and not _passages_outside(text, span.start, span.end, touching)


def uncited_passages(answer_text: str, spans: list[ClaimSpan]) -> list[str]:
    """Returns the stretches of text that need a source and have none."""
    text = answer_text.encode()
    return _passages_outside(text, 0, len(text), [span for span in spans if span.references or span.exempt])


def _passages_outside(text: bytes, start: int, end: int, ordered: list[ClaimSpan]) -> list[str]:
    gaps = []
    for span in ordered:
        gaps.append(text[start : span.start].decode())
        start = max(start, span.end)
    gaps.append(text[start:end].decode())
    return [gap.strip() for gap in gaps if _WORD.search(_MARKER.sub("", gap))]


def _bounds(
    text: bytes,
    mark: search.AnswerCitation | search.AnswerGroundingSupport,
    where: str,
    warn: Callable[[str], None],
) -> tuple[int, int]:
    """Returns the mark's offsets, moved to lie within the text and on whole characters."""
    # An absent offset is 0. Twenty characters hold any int64.
    given = int(mark.start_index[:20] or 0), int(mark.end_index[:20] or 0)
    start, end = (max(0, min(offset, len(text))) for offset in given)
    place = f"{where} covers bytes {given[0]} to {given[1]}"
    if start >= end:
        warn(f"{place}, which is no part of the answer's {len(text)} bytes. It was left out.")
        return 0, 0
    if (start, end) != given:
        warn(f"{place}, but the answer has {len(text)}. It was cut to fit.")
    if _is_continuation(text, start) or _is_continuation(text, end):
        warn(f"{place}, which splits a character. It was widened to whole ones.")
    while _is_continuation(text, start):
        start -= 1
    while _is_continuation(text, end):
        end += 1
    return start, end


def _is_continuation(text: bytes, offset: int) -> bool:
    return offset < len(text) and text[offset] & 0xC0 == 0x80


def _indexes(
    sources: tuple[search.AnswerCitationSource, ...], count: int, where: str, warn: Callable[[str], None]
) -> Iterator[int]:
    """A referenceId is a position in `references`, from 0."""
    for source in sources:
        if _INDEX.fullmatch(source.reference_id) and int(source.reference_id) < count:
            yield int(source.reference_id)
        else:
            warn(
                f"{where} cites reference {quoted(source.reference_id, 40)}, but the answer has {count}, from 0."
            )


class DescribedReference(Report):
    index: int
    kind: Literal["DOCUMENT", "CHUNK", "STRUCTURED", "UNKNOWN"]
    title: str = ""
    uri: str = ""
    document: str = ""
    pages: list[str] = Field(default=[])
    relevance_score: float | None = None
    excerpt: str = ""
    cited: bool


def describe_reference(index: int, reference: search.AnswerReference, *, cited: bool) -> DescribedReference:
    """Gives the three kinds of reference one form."""
    described = DescribedReference(index=index, kind="UNKNOWN", cited=cited)
    origin: (
        search.AnswerReferenceUnstructuredDocumentInfo
        | search.AnswerReferenceChunkInfoDocumentMetadata
        | search.AnswerReferenceStructuredDocumentInfo
    )
    if whole := reference.unstructured_document_info:
        described.kind, origin = "DOCUMENT", whole
        parts = [(part.content, part.page_identifier, part.relevance_score) for part in whole.chunk_contents]
    elif chunk := reference.chunk_info:
        described.kind = "CHUNK"
        origin = chunk.document_metadata or search.AnswerReferenceChunkInfoDocumentMetadata()
        parts = [(chunk.content, origin.page_identifier, chunk.relevance_score)]
        described.document = chunk.chunk.partition("/chunks/")[0]
    elif record := reference.structured_document_info:
        described.kind, origin = "STRUCTURED", record
        parts = [(json.dumps(record.struct_data, ensure_ascii=False), "", None)] if record.struct_data else []
    else:
        return described
    text = " … ".join(content for content, _, _ in parts if content)
    described.title = origin.title or first_text(origin.struct_data, "title", "name")
    described.uri = origin.uri or first_text(origin.struct_data, *URI_KEYS)
    described.document = origin.document or described.document
    described.pages = list(dict.fromkeys(page for _, page, _ in parts if page))
    described.relevance_score = max(
        (s for *_, score in parts if (s := finite(score)) is not None), default=None
    )
    described.excerpt = text if len(text) <= EXCERPT_CHARS else text[:EXCERPT_CHARS] + "…"
    return described


def first_text(data: Json | None, *keys: str) -> str:
    """A record has a title and a URI of its own only if its schema marks them, so the usual fields stand in."""
    return next((value for key in keys if isinstance(value := (data or {}).get(key), str) and value), "")
