"""A generated answer: what it claims, on what evidence, or why there is none."""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from pydantic import Field

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import DeadlineError, UpstreamError
from ces_mcp.jobs.search.claims import (
    ClaimSpan,
    DescribedReference,
    describe_reference,
    spans_of,
    uncited_passages,
)
from ces_mcp.jobs.search.metrics import finite
from ces_mcp.models import search
from ces_mcp.models.base import Report
from ces_mcp.session import Session

Support = Literal["GROUNDED", "WEAK", "CITED", "UNCITED", "NO_CHECK_NEEDED"]

SKIP_REASONS = {
    "ADVERSARIAL_QUERY_IGNORED": "The query looked like an attempt to draw out a harmful reply.",
    "NON_ANSWER_SEEKING_QUERY_IGNORED": "The query was small talk, not a question.",
    "OUT_OF_DOMAIN_QUERY_IGNORED": "No search result was close enough: the data does not cover the subject.",
    "POTENTIAL_POLICY_VIOLATION": "The content may break Google's policy, for instance on violence or abuse.",
    "NO_RELEVANT_CONTENT": "The search returned results, but nothing in them answers the query.",
    "JAIL_BREAKING_QUERY_IGNORED": "The query tried to talk the model out of its instructions.",
    "CUSTOMER_POLICY_VIOLATION": "The content breaks a policy that the app's owner set.",
    "NON_ANSWER_SEEKING_QUERY_IGNORED_V2": "It was not clear what the query was asking for.",
    "LOW_GROUNDED_ANSWER": "An answer was drafted, but the sources did not support it well enough.",
    "USER_DEFINED_CLASSIFICATION_QUERY_IGNORED": "The query is in a class that the app's owner chose not to answer.",
    "UNHELPFUL_ANSWER": "An answer was drafted, but judged to be of no help.",
}


class ClaimSource(Report):
    reference: int
    title: str
    uri: str


class Claim(Report):
    text: str
    support: Support
    """A CITED claim has a source but no score."""
    grounding_score: float | None = None
    sources: list[ClaimSource]


class SkipReason(Report):
    reason: str
    meaning: str


class BlockedRating(Report):
    category: str
    probability: str = ""
    severity: str = ""


class Classification(Report):
    type: str
    positive: bool


class FoundDocument(Report):
    title: str = ""
    uri: str = ""
    document: str = ""


class AnswerSearch(Report):
    query: str
    state: str = ""
    results: list[FoundDocument]


class Attachment(Report):
    mime_type: str
    size_bytes: int
    attribution_type: str = ""


class AnswerExplanation(Answer):
    name: str
    state: str
    headline: str
    query: str = ""
    answer_text: str
    grounding_score: float | None = None
    claims: list[Claim]
    weak_passages: list[str] = Field(default=[])
    uncited_passages: list[str] = Field(default=[])
    skip_reasons: list[SkipReason] = Field(default=[])
    blocked_safety_ratings: list[BlockedRating] = Field(default=[])
    query_classification: list[Classification] = Field(default=[])
    searches: list[AnswerSearch] = Field(default=[])
    references: list[DescribedReference] = Field(default=[])
    attachments: list[Attachment] = Field(default=[])
    related_questions: list[str] = Field(default=[])


def explain(
    answer: search.Answer, warn: Callable[[str], None], *, query: str = "", weak_below: float
) -> AnswerExplanation:
    spans = spans_of(answer, warn)
    cited = {index for span in spans for index in span.references}
    references = [describe_reference(i, given, cited=i in cited) for i, given in enumerate(answer.references)]
    claims = [_claim(span, references, weak_below) for span in spans]
    understanding = answer.query_understanding_info or search.AnswerQueryUnderstandingInfo()
    explanation = AnswerExplanation(
        name=answer.name,
        state=answer.state or "STATE_UNSPECIFIED",
        headline="",
        query=query,
        answer_text=answer.answer_text,
        grounding_score=finite(answer.grounding_score),
        claims=claims,
        weak_passages=[claim.text for claim in claims if claim.support == "WEAK"],
        # The text of a skipped answer is Google's stock apology, which claims nothing.
        uncited_passages=[] if answer.answer_skipped_reasons else uncited_passages(answer.answer_text, spans),
        skip_reasons=[
            SkipReason(reason=reason, meaning=SKIP_REASONS.get(reason, "Google gives no known reason."))
            for reason in answer.answer_skipped_reasons
        ],
        blocked_safety_ratings=[
            BlockedRating(category=rating.category, probability=rating.probability, severity=rating.severity)
            for rating in answer.safety_ratings
            if rating.blocked
        ],
        query_classification=[
            Classification(type=info.type, positive=bool(info.positive))
            for info in understanding.query_classification_info
        ],
        searches=[_search(step, action) for step in answer.steps for action in step.actions],
        references=references,
        attachments=[_attachment(attachment) for attachment in answer.blob_attachments],
        related_questions=list(answer.related_questions),
    )
    explanation.headline = _headline(explanation)
    return explanation


def _claim(span: ClaimSpan, references: list[DescribedReference], weak_below: float) -> Claim:
    support: Support
    if not span.references:
        support = "NO_CHECK_NEEDED" if span.exempt else "UNCITED"
    elif span.score is None:
        support = "CITED"
    else:
        support = "WEAK" if span.score < weak_below else "GROUNDED"
    sources = [
        ClaimSource(reference=i, title=references[i].title, uri=references[i].uri) for i in span.references
    ]
    return Claim(text=span.text, support=support, grounding_score=span.score, sources=sources)


def _search(step: search.AnswerStep, action: search.AnswerStepAction) -> AnswerSearch:
    results = action.observation.search_results if action.observation else ()
    return AnswerSearch(
        query=action.search_action.query if action.search_action else "",
        state=step.state,
        results=[
            FoundDocument(title=r.title, uri=r.uri, document="" if r.uri else r.document) for r in results
        ],
    )


def _attachment(attachment: search.AnswerBlobAttachment) -> Attachment:
    blob = attachment.data or search.AnswerBlobAttachmentBlob()
    size = len(blob.data.rstrip("=")) * 3 // 4
    return Attachment(mime_type=blob.mime_type, size_bytes=size, attribution_type=attachment.attribution_type)


def _headline(answer: AnswerExplanation) -> str:
    if answer.skip_reasons:
        return "No answer was given. " + " ".join(reason.meaning for reason in answer.skip_reasons)
    if answer.blocked_safety_ratings:
        return "A safety filter blocked content."
    if answer.state == "FAILED":
        return "Generating the answer failed."
    if answer.state in ("IN_PROGRESS", "STREAMING"):
        return "The answer is still being written, so its text and sources may be incomplete."
    if not answer.answer_text:
        return "The answer is empty, and Google gives no reason."
    if not answer.claims:
        return "The answer cites nothing. Google adds citations only when the request sets includeCitations."
    checkable = [claim for claim in answer.claims if claim.support != "NO_CHECK_NEEDED"]
    return (
        f"Claims with a source: {sum(bool(claim.sources) for claim in checkable)} of {len(checkable)}. "
        f"Weak: {len(answer.weak_passages)}. Uncited passages: {len(answer.uncited_passages)}."
    )


async def query_behind(session: Session, answer: str) -> str:
    """Only the search session knows what was asked. The explanation stands without it."""
    with suppress(UpstreamError, DeadlineError):
        asked = parse(
            search.Session,
            await session.sources.store.get(names.SESSION, names.parent_of(answer), "turns(query,answer)"),
        )
        for turn in asked.turns:
            if turn.query and names.id_of(turn.answer) == names.id_of(answer):
                return turn.query.text
    return ""
