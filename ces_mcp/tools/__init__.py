"""The tools that pass requests on to Google. Each toolset is a module with a `TOOLS` tuple.

A proxy returns the JSON that it validated, so fields that are newer than our models survive. For the same reason
Google's generated clients, which lag the API, are only test oracles.
"""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from ces_mcp.jobs import all_jobs
from ces_mcp.registry.job_tool import tool_of
from ces_mcp.registry.tool import Tool


@cache
def load_toolset(toolset: str) -> tuple[Tool, ...]:
    """The tools of the toolset's jobs, and then its proxies."""
    module = f"{__name__}.{toolset}"
    of_jobs = (tool_of(job, job.tool) for job in all_jobs() if job.tool and job.tool.toolset == toolset)
    return *of_jobs, *(import_module(module).TOOLS if find_spec(module) else ())
