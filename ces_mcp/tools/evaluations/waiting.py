"""Following a run until it ends."""

from typing import Annotated

from pydantic import Field

from ces_mcp import names
from ces_mcp.registry.call import Call
from ces_mcp.registry.tool import Arguments, Ref, tool
from ces_mcp.sources.waiting import MAX_WAIT
from ces_mcp.workflows.running import RunState, follow_run


class Wait(Arguments):
    name: Annotated[str, Ref(names.RUN, names.OPERATION)] = Field(
        description="A run, or the full name of its operation"
    )
    timeout_seconds: float = Field(45, ge=0, description=f"Default 45; waits {MAX_WAIT} at most")


@tool(
    "Wait for a run to end; this never starts one. If complete is false the time ran out and the run goes on: "
    "call again. COMPLETED does not mean passed: read progress, then call diagnose_evaluation_run on it."
)
async def wait_for_evaluation_run(call: Call, arguments: Wait) -> RunState:
    return await follow_run(call, arguments.name, min(arguments.timeout_seconds, MAX_WAIT))
