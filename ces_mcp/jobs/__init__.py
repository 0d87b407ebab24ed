"""One folder for each thing that a user wants done. Its `job.py` declares it, and nothing else lists it."""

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
