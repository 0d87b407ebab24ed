"""The answers that the turns of search sessions name."""

from pydantic import Field

from ces_mcp import names
from ces_mcp.api.replies import parse
from ces_mcp.api.request import Request
from ces_mcp.jobs.search.metrics import finite
from ces_mcp.models import search
from ces_mcp.models.base import Json, Report
from ces_mcp.session import Session


class ListedAnswer(Report):
    name: str
    query: str = ""
    state: str = ""
    answer_text: str = ""
    grounding_score: float | None = None
    answer_skipped_reasons: list[str] = Field(default=[])
    create_time: str = ""


class AnswerList(Report):
    answers: list[ListedAnswer]
    next_page_token: str = ""


def listed_answer(turn: search.SessionTurn) -> ListedAnswer:
    answer = turn.detailed_answer or search.Answer()
    return ListedAnswer(
        name=turn.answer or answer.name,
        query=turn.query.text if turn.query else "",
        state=answer.state,
        answer_text=answer.answer_text,
        grounding_score=finite(answer.grounding_score),
        answer_skipped_reasons=list(answer.answer_skipped_reasons),
        create_time=answer.create_time,
    )


async def find_answers(session: Session, parent: str, query: Json) -> AnswerList:
    """Google can only get an answer by name, so answers are found through the turns of search sessions."""
    if names.SESSION.matches(parent):
        one = parse(
            search.Session,
            await session.api.send(Request.get(names.SESSION, parent, includeAnswerDetails=True)),
        )
        page = search.ListSessionsResponse.model_construct(sessions=(one,))
    else:
        reply = await session.api.send(
            Request.listing(names.SESSION, parent, **query, orderBy="update_time desc")
        )
        page = parse(search.ListSessionsResponse, reply)
    listed = [listed_answer(turn) for each in page.sessions for turn in each.turns]
    answers = [answer for answer in listed if names.ANSWER.matches(answer.name)]
    if others := len(listed) - len(answers):
        session.journal.warn(
            f"Turns left out, because they only searched or went to the assistant: {others}."
        )
    return AnswerList(answers=answers, next_page_token=page.next_page_token)
