"""The suite toolset: evaluations as files in a folder."""

from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.jobs.suite import job as check
from ces_mcp.jobs.suite import job as pull
from ces_mcp.jobs.suite import push
from ces_mcp.jobs.suite.answers import SuiteDiff, SuitePull, SuitePush
from ces_mcp.jobs.suite.checks import SuiteCheck
from ces_mcp.registry.tool import Arguments, Call, Ref, Tool, tool

Folder = Annotated[
    str, Field(description="A folder in Google's export layout, or of cxas-scrapi golden YAML")
]
App = Annotated[str, Ref(names.APP)]
Prune = Annotated[bool, Field(description="Also delete from the app what was deleted from the folder")]
Full = Annotated[bool, Field(description="Leave nothing out")]


class CheckInput(Arguments):
    path: Folder
    parent: App = ""
    full: Full = False


@tool(
    "List every problem in a folder of evaluations, by file and line: unknown fields, duplicate names, bad "
    "directives and dangling references. Names are looked up in the app, or without one in the folder."
)
async def check_suite(call: Call, arguments: CheckInput) -> SuiteCheck:
    call.resolver.app = arguments.parent or call.resolver.app
    return await check.check_suite(call, arguments.path)


class _Pair(Arguments):
    path: Folder
    parent: App


class DiffInput(_Pair):
    prune: Prune = False
    full: Full = False


@tool(
    "Show how a folder and the app differ, by turn and step: what push_suite would write, what only the app "
    "changed, and the conflicts."
)
async def diff_suite(call: Call, arguments: DiffInput) -> SuiteDiff:
    call.resolver.app = arguments.parent
    return await push.diff_suite(call, arguments.path, prune=arguments.prune)


class PullInput(_Pair):
    force: bool = Field(False, description="Overwrite the other side's edits. Ask the user first")
    dry_run: bool = False


class PushInput(PullInput):
    prune: Prune = False


@tool(
    "Check a folder, then write its changes to the app's evaluations, expectations and datasets, in place. Edits "
    "made in the app stay; where both changed, it is a conflict and nothing is written. Pruning needs "
    "--allow-delete. If writes are pending, calling again goes on from there.",
    effect=Effect.WRITE,
)
async def push_suite(call: Call, arguments: PushInput) -> SuitePush:
    call.resolver.app = arguments.parent
    return await push.push_suite(
        call, arguments.path, prune=arguments.prune, force=arguments.force, dry_run=arguments.dry_run
    )


@tool(
    "Write the app's evaluations, expectations and datasets to a folder, one file each. Edits made in the files "
    "stay; where both changed, it is a conflict and nothing is written. It changes nothing in the app.",
    effect=Effect.WRITE,
)
async def pull_suite(call: Call, arguments: PullInput) -> SuitePull:
    call.resolver.app = arguments.parent
    return await pull.pull_suite(call, arguments.path, force=arguments.force, dry_run=arguments.dry_run)


TOOLS: tuple[Tool, ...] = (check_suite, diff_suite, push_suite, pull_suite)
