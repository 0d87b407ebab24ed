"""One folder for each thing that a user wants done. Its `job.py` declares it, and nothing else lists it.

A job takes a run with `Ref(names.RUN)` and `session.sources.open_run`, or a `FullRun` and `choose_run`. It reads a file
through `session.workspace.local_path`, which keeps a server's caller within the allowed folders. It writes with
`session.api`, under `effect=Effect.WRITE`, and warns or shows progress through `session.journal`. `arguments.py` has
the usual parameters, and `Answer` says how to set the exit code and be shortened.
"""

import pkgutil
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ces_mcp.registry.job import Job

# Lists of commands and tools begin with these. Any other folder follows them.
_FIRST = (
    "diagnose",
    "summary",
    "explain",
    "compare",
    "history",
    "latency",
    "suite",
    "accept",
    "coverage",
    "search",
)


@cache
def all_jobs() -> tuple[Job[..., Any], ...]:
    folders = {each.name for each in pkgutil.iter_modules(__path__) if each.ispkg}
    ordered = [*_FIRST, *sorted(folders.difference(_FIRST))]
    modules = [import_module(name) for folder in ordered if find_spec(name := f"{__name__}.{folder}.job")]
    return tuple(
        each
        for module in modules
        for each in vars(module).values()
        if isinstance(each, Job) and each.function.__module__ == module.__name__
    )
