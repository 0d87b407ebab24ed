"""The three kinds of reference that an answer can cite, in one form."""

import json
from typing import Literal

from pydantic import Field

from ces_mcp.jobs.search.metrics import finite
from ces_mcp.models import search
from ces_mcp.models.base import Json, Report

EXCERPT_CHARS = 400
URI_KEYS = ("uri", "url", "link")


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
