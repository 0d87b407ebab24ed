"""Explaining one result."""

from typing import Annotated

from ces_mcp import names
from ces_mcp.analysis.results import explanation
from ces_mcp.analysis.results.explanation import Explanation
from ces_mcp.domain.runs.run import Tally, evaluation_id_of
from ces_mcp.jobs.explain.choosing import find_result
from ces_mcp.jobs.search.job import explain_answer
from ces_mcp.registry.job import Arg, AsCommand, AsTool, Heading, Twin, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.runs.turns import whole_result
from ces_mcp.sources.source import Source
from ces_mcp.sources.workspace import RunName


def _is_a_search_answer(name: str) -> bool:
    return name.split("/")[-4::2] == [names.SESSION.collection, names.ANSWER.collection]


@job(
    tool=AsTool(
        "explain_evaluation_result",
        "Say why one result failed: each finding's cause, turn, user input, expected and observed values, and the "
        "judge's reason. The first is the likeliest root; notes did not count.",
    ),
    command=AsCommand(Heading.FAILURES, twin=Twin(explain_answer, _is_a_search_answer)),
)
async def explain(
    session: Session,
    name: Annotated[str, Arg("A result's name; or an evaluation's id or display name", metavar="RESULT")],
    *,
    run: Annotated[
        RunName,
        Ref(names.RUN),
        Arg("Explain the evaluation's failure in this run. Default: its newest result", metavar="RUN"),
    ] = "",
) -> Explanation:
    """Say why a result failed.

    RESULT is a result, or an evaluation for its newest result: a full name or, with --app, an id or a display
    name. The command also takes the name of a search answer.
    """
    source, name, item, newest, _ = await find_result(session, name, run)
    id_ = evaluation_id_of(name)
    source.lookup.recall_names()
    context = await source.context([id_])
    result = await whole_result(source, name, context, item)
    if newest and result.verdict == "pass" and result.run:
        await session.journal.optional("its run", _warn_of_failed_repeats(source, id_, result.run))
    return explanation.explain(result, context.labels.get(id_, ""), deleted=context.is_deleted(id_))


async def _warn_of_failed_repeats(source: Source, evaluation_id: str, run_name: str) -> None:
    """The newest result of a flaky evaluation is often a pass, which alone would mislead."""
    run = await source.run(f"{source.app}/evaluationRuns/{names.id_of(run_name)}")
    if failed := run.tallies.get(evaluation_id, Tally()).failed:
        source.journal.warn(
            f"This is the newest result, but {failed} of the evaluation's repeats in that run failed. "
            "Name the run to have one of those explained."
        )
