"""The `accept` job."""

from collections.abc import Sequence
from typing import Annotated

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.errors import CesMcpError
from ces_mcp.jobs.accept.accepting import accept_result
from ces_mcp.jobs.accept.answer import Acceptance, Acceptances, RefusedResult
from ces_mcp.jobs.arguments import DryRun
from ces_mcp.registry.job import Arg, AsCommand, AsTool, Heading, job
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.sources.workspace import FilePath, RunName


def _the_one(done: Acceptances) -> Acceptance:
    return done.accepted[0]


@job(
    effect=Effect.WRITE,
    tool=AsTool(
        "accept_evaluation_result",
        "Update a stale golden, so that it expects what the agent did in this result. Only the steps that failed "
        "change, or in a pass the replies with changed_numbers. Use it when the new behaviour is right: "
        "show the user a dryRun first. Then run it again.",
        reply=_the_one,
    ),
    command=AsCommand(Heading.TESTS),
)
async def accept(
    session: Session,
    *results: Annotated[
        str,
        Arg(
            "A golden's result; or its evaluation's id or display name",
            metavar="RESULT",
            key="name",
            command_requires=True,
            tool_takes_one=True,
        ),
    ],
    run: Annotated[
        RunName,
        Ref(names.RUN),
        Arg("Take the evaluation's failure in this run. Default: its newest result", metavar="RUN"),
    ] = "",
    turns: Annotated[Sequence[int] | set[int], Arg("Only these turns, from 1", flags=("--turn",))] = (),
    dry_run: DryRun = False,
    folder: Annotated[
        FilePath | None,
        Arg(
            "If the tests are kept as files, their folder: edit the file, not the app",
            metavar="DIR",
            key="dir",
            flags=("--dir",),
            harmless=True,
        ),
    ] = None,
) -> Acceptances:
    """Make what the agent did a golden's expectation.

    RESULT is as for `explain`. Only the steps that failed change or, in a result that passed, the replies with
    other figures. Updating the app needs --allow-write. One result that is refused is an error. Of several, it is
    listed, and the others go ahead.
    """
    accepted, refused = [], []
    for name in results:
        try:
            accepted.append(await accept_result(session, name, run, turns, folder, dry_run=dry_run))
        except CesMcpError as error:
            if len(results) == 1:
                raise
            refused.append(RefusedResult(name=name, reason=str(error)))
    return Acceptances(accepted=accepted, refused=refused)
