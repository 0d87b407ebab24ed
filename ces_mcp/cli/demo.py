"""`ces-mcp demo`: one failure of the sample run, followed round a team's whole loop."""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import Awaitable, Callable

import click
from rich.console import Group, RenderableType
from rich.rule import Rule
from rich.text import Text

from ces_mcp.client import Client
from ces_mcp.jobs.accept.view import accept
from ces_mcp.jobs.bisect.view import bisect
from ces_mcp.jobs.diagnose.answer import Diagnosis
from ces_mcp.jobs.diagnose.view import diagnose
from ces_mcp.jobs.gate.view import last_line
from ces_mcp.jobs.suite.view import suite_diff
from ces_mcp.models.base import Json
from ces_mcp.registry.budget.fitting import compact
from ces_mcp.render import terminal
from ces_mcp.render.terminal import facts, plain, section
from ces_mcp.settings import SAMPLE_NOTICE

_EVALUATION = "Stock check"
_FOLDER = "evals"
_NEXT = (
    ("ces-mcp diagnose --demo", "Every problem of the run"),
    ("ces-mcp report latest --demo", "The same as a page to pass round"),
    ("ces-mcp search compare --demo", "Whether Vertex AI Search got better"),
    ("ces-mcp config --help", "Connect your assistant"),
)


@click.command()
def demo() -> None:
    """Take a short tour, on sample data."""
    from ces_mcp.server.demo_client import with_sample_server

    # The user's own options would change the story, or have the gate write their files.
    for name in [name for name in os.environ if name.startswith("CES_MCP_")]:
        del os.environ[name]
    title = plain("ces-mcp: why did last night's evaluations fail?", "bold")
    terminal.show(Group(title, plain(SAMPLE_NOTICE, "dim")))
    asyncio.run(with_sample_server(_diagnose))
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        asyncio.run(_mend())
    terminal.show(Group(*section("Next", facts(*_NEXT, indent=2))))


async def _diagnose(call: Callable[[str, Json], Awaitable[Json]]) -> None:
    reply = await call("diagnose_evaluation_run", {})
    found = Diagnosis.model_validate(reply)
    followed = next(problem for problem in found.problems if _EVALUATION in problem.evaluations)
    size = f"The assistant reads {len(compact(reply)):,} characters, for {len(found.problems)} problems."
    rest: Json = {"looks_wrong": [], "fixed": [], "next": [], "left_out": {}}
    _step(
        "1. Ask why the run failed",
        "diagnose_evaluation_run {}   (one call, from a real MCP client)",
        diagnose(found.model_copy(update={"problems": [followed]} | rest)),
        Text(),
        plain(f"{size} The tour follows this one.", "dim"),
    )


async def _mend() -> None:
    async with Client(demo=True, allow_write=True) as ces:
        _step(
            "2. Prove it, by running the test on saved versions",
            f"ces-mcp bisect '{_EVALUATION}' --allow-write",
            bisect((await ces.bisect(_EVALUATION)).model_copy(update={"changes": []})),
        )
        compared = await ces.compare("v1", "v2")
        _step(
            "3. Ask whether the new version is better, or whether that is chance",
            "ces-mcp compare v1 v2",
            plain(f"{compared.verdict}  {compared.headline}"),
        )
        await ces.suite_pull(_FOLDER)
        _step(
            "4. If the edit was meant, accept it in the test's file",
            f"ces-mcp suite pull {_FOLDER} && ces-mcp accept '{_EVALUATION}' --dir {_FOLDER}",
            accept(await ces.accept(_EVALUATION, folder=_FOLDER)),
        )
        _step(
            "5. Push the folder",
            f"ces-mcp suite push {_FOLDER} --allow-write",
            suite_diff(await ces.suite_push(_FOLDER)),
        )
        _step(
            "6. Gate the pull request",
            f"ces-mcp gate --start --allow-write --evaluation '{_EVALUATION}'",
            plain(last_line(await ces.gate(start=True, evaluation=[_EVALUATION])), "bold"),
        )
        _step("7. Find what is untested", "ces-mcp coverage", plain((await ces.coverage()).headline))


def _step(title: str, command: str, *shown: RenderableType) -> None:
    heading = Rule(plain(title, "bold"), align="left", style="dim")
    terminal.show(Group(Text(), heading, plain(command, "cyan"), Text(), *shown))
