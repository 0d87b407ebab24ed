"""The Python API."""

import asyncio
import subprocess
import sys
from datetime import UTC, date, datetime
from inspect import iscoroutinefunction

import click
import pytest

import ces_mcp
from ces_mcp.cli import cli
from ces_mcp.emulator import SAMPLE_APP, Fault
from ces_mcp.errors import ArgumentError, ConfigurationError, RefusedError
from tests.support.clients import run_cli
from tests.support.google_clients import serving
from tests.test_docs import ROOT, blocks

# These set the server up, or are the client's own `call`.
NOT_JOBS = {
    "serve",
    "demo",
    "tools",
    "config",
    "doctor",
    "emulator",
}


def command_names(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from (
            command_names(command, f"{name}_")
            if isinstance(command, click.Group)
            else [prefix + name.replace("-", "_")]
        )


def test_each_command_is_a_method():
    assert [
        name for name in command_names(cli) if name not in NOT_JOBS and not hasattr(ces_mcp.Client, name)
    ] == []


@pytest.mark.parametrize("example", blocks(ROOT / "docs" / "python.md", "python"), ids=["script", "test"])
def test_the_manuals_examples_run(example, capsys):
    names = {}
    exec(example, names)
    tests = [
        value for name, value in names.items() if name.startswith("test_") and iscoroutinefunction(value)
    ]
    for test in tests:
        asyncio.run(test())
    assert tests or "11 of 16 evaluations failed" in capsys.readouterr().out


@pytest.mark.slow
def test_it_does_not_import_the_mcp_sdk():
    program = "import asyncio, sys, ces_mcp; asyncio.run(ces_mcp.Client(demo=True).summary())"
    program += "; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


async def test_options_come_from_arguments_and_variables_and_errors_from_our_tree(monkeypatch):
    monkeypatch.setenv("CES_MCP_DEMO", "true")
    monkeypatch.setenv("CES_MCP_MAX_RESULT_CHARS", "4000")
    async with ces_mcp.Client() as ces:
        rows = await ces.rows()
        assert "_omitted" not in await ces.call("list_evaluations")
        with pytest.raises(ArgumentError, match="Did you mean 'Stock check'"):
            await ces.explain("Stok check")
        for refused in (ces.bisect("stock-check"), ces.call("run_evaluation", evaluations=["greeting"])):
            with pytest.raises(RefusedError):
                await refused
    assert (len(rows), len({tuple(row) for row in rows})) == (28, 1)
    assert not any(isinstance(value, list | dict) for row in rows for value in row.values())
    with pytest.raises(ConfigurationError, match="Did you mean 'allow_project'"):
        ces_mcp.Client(allow_projects=["p"])


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        (
            "history",
            ["Over 4 runs: 10 broken, 1 flaky, 5 stable", "44.4%", "2026-09-18 (v2)", "1/1 1/1 1/1 0/1"],
        ),
        ("latency --baseline", ["tool lookup_order", "p50 change", "Slowest turns"]),
    ],
)
def test_history_and_latency_in_the_terminal(line, shown):
    output = run_cli(*line.split(), *(["Nightly 2026-09-17"] if "--" in line else []), "--demo").stdout
    assert [words for words in shown if words not in output] == []


async def test_it_takes_pythons_own_values_and_says_when_it_is_closed(tmp_path):
    async with ces_mcp.Client(demo=True, allow_write=True) as ces:
        assert await ces.history(since=date(2026, 9, 17)) == await ces.history(since="2026-09-17")
        assert await ces.history(since=None) == await ces.history()
        assert await ces.conversations(since=datetime(2026, 9, 1, tzinfo=UTC)) == await ces.conversations(
            since="2026-09-01"
        )
        await ces.goldens_export("Greeting", output=tmp_path / "a.csv")
        assert (await ces.call("validate_golden_csv", path=tmp_path / "a.csv"))["valid"]
        assert (await ces.call("run_evaluation", evaluations=("greeting",)))["name"]
    with pytest.raises(ConfigurationError, match="is closed"):
        await ces.summary()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda ces: ces.summary(None), "summary(), argument 1: Input should be a valid string."),
        (lambda ces: ces.accept("a", ["b"]), "accept(), argument 2: Input should be a valid string."),
        (lambda ces: ces.history(runs="3"), "history(), runs: Input should be a valid integer."),
        (lambda ces: ces.history(since=90), "history(), since: Input should be a valid string."),
        (
            lambda ces: ces.suite_push(".", prune="no"),
            "suite_push(), prune: Input should be a valid boolean.",
        ),
        (lambda ces: ces.call("get_app", name=object()), "An argument cannot be written as JSON."),
        (lambda ces: ces.call("get_app", name=b"\xff"), "An argument cannot be written as JSON."),
        (lambda ces: ces.search_summary(limit=-1), "search_summary(), limit: Input should be greater than"),
    ],
)
async def test_an_argument_of_the_wrong_type_is_named(ask, message):
    async with ces_mcp.Client(demo=True) as ces:
        with pytest.raises(ArgumentError) as raised:
            await ask(ces)
    assert str(raised.value).startswith(message)


async def test_a_warning_points_at_the_callers_line(emulator):
    emulator.inject(Fault(path="/tools$", status=403))
    with serving(emulator) as url:
        async with ces_mcp.Client(app=SAMPLE_APP, endpoint=url, access_token="test-token") as ces:
            with pytest.warns(UserWarning, match="Could not read the names of the app's tools") as caught:
                await ces.rows()
    assert caught[0].filename == __file__
