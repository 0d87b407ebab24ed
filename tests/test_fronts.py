"""A job's tool, command and method take the same arguments, with the same defaults."""

import asyncio
import inspect
import os
import subprocess
import sys
from collections import Counter
from functools import wraps
from typing import get_args

import click
import pytest

import ces_mcp
from ces_mcp import names
from ces_mcp.cli import cli
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import ArgumentError, RefusedError
from ces_mcp.jobs import all_jobs
from ces_mcp.models.base import camel
from ces_mcp.settings import TOOLSETS, flag
from ces_mcp.tools import load_toolset
from tests.support.clients import connect, run_cli
from tests.support.samples import APP

each_job = pytest.mark.parametrize("job", all_jobs(), ids=lambda job: job.name)
SEARCH = "projects/p/locations/global"


def test_a_front_lacks_only_these_arguments():
    """A command has standard input, --project and no pages. A read-only tool writes no file and runs nothing."""
    lacking = {
        (job.name, each.name, front)
        for job in all_jobs()
        for each in job.parameters
        for front, offered in (("tool", each.arg.on_tool), ("command", each.arg.on_command))
        if getattr(job, front) and not offered
    }
    selecting = ("dataset", "evaluation", "tag", "channel", "tool_calls", "persona")
    assert lacking == {
        *(("compare", name, "tool") for name in (*selecting, "start", "run_count", "timeout")),
        ("diff", "page", "command"),
        ("goldens_check", "csv", "command"),
        ("goldens_import", "csv", "command"),
        ("goldens_export", "page_token", "command"),
        ("goldens_export", "output", "tool"),
        ("goldens_export", "force", "tool"),
        ("search_apps", "parent", "command"),
        ("search_compare", "probe", "tool"),
    }


def repeats(given):
    return [each for each, count in Counter(given).items() if count > 1]


def test_no_job_hides_another_method_command_or_tool():
    assert repeats([*(job.name for job in all_jobs()), "call", "aclose", "settings"]) == []
    assert repeats(cli.list_commands(click.Context(cli))) == []
    assert repeats(tool.name for toolset in TOOLSETS for tool in load_toolset(toolset)) == []


@each_job
def test_a_job_is_declared_so_that_its_fronts_can_take_it(job):
    """Each front adds arguments of its own, which would win over a parameter of the same name."""
    assert repeats([*(each.name for each in job.parameters), "full", "as_json", "settings"]) == []
    if job.tool:
        assert job.tool.toolset in TOOLSETS
        keys = [each.arg.key or each.name for each in job.parameters if each.arg.on_tool]
        assert repeats([*keys, "full", "part", *([job.tool.app.key] if job.tool.app else ())]) == []
    if job.command:
        assert all(issubclass(each, Answer) for each in get_args(job.answer_type) or [job.answer_type])
        command = cli
        for word in words_of(job):
            command = command.get_command(click.Context(command), word)
        assert repeats(option for each in command.params for option in each.opts) == []


def words_of(job):
    return job.name.replace("_", "-").split("-", 1) if job.command.group else [job.name.replace("_", "-")]


def sample(parameter):
    """A value that is not the default, and that every front passes on as it is."""
    shape = parameter.shape.item or parameter.shape
    value = {"boolean": not parameter.default, "integer": 2, "number": 0.5}.get(shape.kind, parameter.name)
    if shape.choices:
        value = shape.choices.values[-1]
    elif parameter.ref:
        kind = parameter.ref.kinds[0]
        within = APP if kind.service is names.Service.CES else SEARCH
        value = within + kind.template.split("*", within.count("/") // 2 + 1)[-1].replace("*", parameter.name)
    return [value] if parameter.shape.item or parameter.is_repeated else value


def by_method(job, given):
    repeated = [each.name for each in job.parameters if each.is_repeated and each.name in given]
    named = {name: value for name, value in given.items() if name not in repeated}

    async def ask():
        async with ces_mcp.Client(app=APP, allow_write=True) as ces:
            with pytest.raises(ArgumentError, match="Noted"):
                await getattr(ces, job.name)(*(given[repeated[0]] if repeated else ()), **named)

    asyncio.run(ask())


def by_command(job, given):
    words = words_of(job)
    for each in (each for each in job.parameters if each.name in given):
        value, option = given[each.name], (each.arg.flags or [flag(each.name)])[0]
        if isinstance(value, bool):
            words.append(option if value else f"--no-{option[2:]}")
        else:
            is_argument = each.is_positional and not each.arg.flags
            words += [*([] if is_argument else [option]), value[0] if isinstance(value, list) else value]
    assert run_cli(*words, "--app", APP, "--allow-write").stderr == "Error: Noted.\n"


def by_tool(job, given):
    arguments = {
        camel(each.arg.key or each.name): given[each.name][0] if each.arg.tool_takes_one else given[each.name]
        for each in job.parameters
        if each.name in given
    }

    async def ask():
        async with connect() as tools:
            assert await tools.error(job.tool.name, **arguments) == "Noted."

    asyncio.run(ask())


@pytest.fixture
def received(job):
    """What the job's function is called with, each time. It goes no further."""
    calls, function = [], job.function

    @wraps(function)
    async def spy(*values, **named):
        bound = inspect.signature(function).bind(*values, **named).arguments
        calls.append({k: list(v) if isinstance(v, tuple) else v for k, v in bound.items() if k != "session"})
        raise ArgumentError("Noted.")

    object.__setattr__(job, "function", spy)
    yield calls
    object.__setattr__(job, "function", function)


@each_job
@pytest.mark.parametrize("everything", [False, True], ids=["defaults", "every argument"])
def test_the_fronts_give_the_function_the_same_values(job, received, everything):
    shared = [each for each in job.parameters if each.arg.on_tool and each.arg.on_command]
    given = {p.name: sample(p) for p in shared if everything or p.is_required or p.arg.command_requires}
    fronts = [by_method, *([by_command] if job.command else ()), *([by_tool] if job.tool else ())]
    for front in fronts:
        front(job, given)

    declared = inspect.signature(job.function).parameters.values()
    defaults = {each.name: each.default for each in declared if each.default is not each.empty}
    expected = {name: list(value) if value == () else value for name, value in defaults.items()} | given
    assert received == [expected | ({"options": job.options()} if job.options else {})] * len(fronts)


@pytest.mark.parametrize(
    "job", [job for job in all_jobs() if job.name.endswith("compare")], ids=["runs", "search"]
)
@pytest.mark.parametrize(("given", "meant"), [("x", ("", "x")), ("xy", ("x", "y"))])
def test_one_run_alone_is_the_candidate(job, received, given, meant):
    async def ask():
        async with ces_mcp.Client(app=APP) as ces:
            with pytest.raises(ArgumentError, match="Noted"):
                await getattr(ces, job.name)(*given)

    asyncio.run(ask())
    run_cli(*job.name.split("_"), *given)
    assert [(each["baseline"], each["candidate"]) for each in received] == [meant, meant]


async def test_a_method_takes_a_value_beside_a_keyword_and_names_a_slip():
    async with ces_mcp.Client(demo=True) as ces:
        first = "Nightly 2026-09-15"
        expected = await ces.compare(first, "latest")
        assert expected.baseline.display_name == first
        assert await ces.compare(first, candidate="latest") == expected
        assert await ces.compare("latest", baseline=first) == expected
        with pytest.raises(ArgumentError, match="argument 3: Unexpected positional"):
            await ces.compare("a", "b", "c")
        with pytest.raises(ArgumentError, match="Did you mean 'baseline'"):
            await ces.compare(basline=first)
        with pytest.raises(ArgumentError, match="name: Missing required"):
            await ces.conversations_show()


@pytest.mark.parametrize("job", [j for j in all_jobs() if j.effect.value != "read"], ids=lambda job: job.name)
async def test_a_job_that_changes_the_app_is_refused_without_its_flag(job, received):
    given = {each.name: sample(each) for each in job.parameters if each.is_required}
    # A pull writes only files, which whoever runs the process may do.
    refusal = (ArgumentError, "Noted") if job.name == "suite_pull" else (RefusedError, "needs --allow-write")
    async with ces_mcp.Client(app=APP) as ces:
        with pytest.raises(refusal[0], match=refusal[1]):
            await getattr(ces, job.name)(**given)


@pytest.mark.slow
def test_the_manuals_job_is_on_every_front_once_its_folder_exists(tmp_path):
    from tests.test_docs import ROOT, blocks

    declaration, view = blocks(ROOT / "docs" / "architecture.md", "python")[:2]
    folder = tmp_path / "tagged"
    folder.mkdir()
    for name, text in {"__init__": "", "job": declaration, "view": view}.items():
        (folder / f"{name}.py").write_text(text)

    def printed(code):
        program = f"import ces_mcp.jobs; ces_mcp.jobs.__path__.append({os.fspath(tmp_path)!r}); {code}"
        return subprocess.run(
            [sys.executable, "-c", program], capture_output=True, text=True, check=True
        ).stdout

    command = "from ces_mcp.cli import cli; cli({!r})".format
    assert "Greeting" in printed(command(["tagged", "smoke", "--demo"]))
    assert '"Greeting"' in printed(command(["call", "list_tagged", "--args", '{"tag": "smoke"}', "--demo"]))
    method = "import asyncio; print(asyncio.run(ces_mcp.Client(demo=True).tagged('smoke')).evaluations)"
    assert "'Greeting'" in printed(method)
