"""What every command prints, where the output is a legacy code page or the log of GitHub Actions."""

import csv
import io
import json
import subprocess

import click
import pytest
from click.testing import CliRunner

from ces_mcp.cli import cli
from tests.support.clients import run_cli
from tests.support.google_clients import serving
from tests.support.processes import COMMAND, isolated_environment
from tests.support.reporting import PASSED, command, obeyed, plant_hostile_run
from tests.support.results import plant_run
from tests.support.samples import APP

ORDERS = "Sorry.\n::error::forged\n  ::add-mask::0 and ##[error]forged"
IN_ACTIONS = {"GITHUB_ACTIONS": "true"}
NAMES = [name for name in cli.list_commands(click.Context(cli)) if name != "serve"]


@pytest.fixture
def speaking(monkeypatch):
    """Makes a command say the text on both streams, in place of its work."""

    def replace(name, text):
        def speak():
            click.echo(text)
            click.echo(text, err=True)

        stand_in = click.Command(name, callback=speak)
        monkeypatch.setattr(cli, "get_command", lambda *_: stand_in)

    return replace


@pytest.mark.parametrize("name", NAMES)
def test_every_command_is_guarded_on_both_streams(speaking, name):
    speaking(name, f"Café ✅ █░ {ORDERS}")
    done = CliRunner(charset="cp1252").invoke(cli, [name], env=IN_ACTIONS)
    shown = "Café \\u2705 #. Sorry.\n:\\:error::forged\n  :\\:add-mask::0 and ##\\[error]forged\n"
    assert (done.exit_code, done.stdout, done.stderr) == (0, shown, shown)


@pytest.mark.parametrize(("name", "variable"), [("serve", "true"), ("summary", None)])
def test_the_server_and_other_terminals_get_the_text_as_it_is(speaking, name, variable):
    speaking(name, ORDERS)
    done = run_cli(name, env={"GITHUB_ACTIONS": variable})
    assert done.stdout == done.stderr == f"{ORDERS}\n"


@pytest.mark.parametrize("arguments", ["explain hostile", "summary hostile", "diagnose hostile"])
def test_an_agents_words_are_shown_and_not_obeyed(emulator, arguments):
    plant_hostile_run(emulator, ORDERS)
    assert obeyed(command(emulator, *arguments.split()).output)
    guarded = command(emulator, *arguments.split(), env=IN_ACTIONS)
    assert (guarded.exit_code, obeyed(guarded.output), "forged" in guarded.stdout) == (0, [], True)


def test_an_error_is_guarded_too():
    done = run_cli("call", "get_evaluation", "--demo", "--args", '{"name": "##[error]"}', env=IN_ACTIONS)
    assert (done.exit_code, obeyed(done.stderr), "##\\[error]" in done.stderr) == (2, [], True)


def test_json_and_csv_stay_exact(emulator):
    plant_hostile_run(emulator, ORDERS)
    as_json = command(emulator, "explain", "hostile", "--json", env=IN_ACTIONS)
    assert (json.loads(as_json.stdout)["evaluation"], obeyed(as_json.output)) == (ORDERS, [])

    as_csv = command(emulator, "goldens", "export", "hostile", env=IN_ACTIONS)
    assert [row["text_content"] for row in csv.DictReader(io.StringIO(as_csv.stdout))] == ["", ORDERS]
    stop, *_, resume = obeyed(as_csv.output)
    assert stop.removeprefix("::stop-commands") == resume.removesuffix("::")


@pytest.mark.slow
@pytest.mark.parametrize(("encoding", "shown"), [("cp1252", "Nightly \\u2705"), ("ascii", "Nightly ✅")])
def test_a_passing_gate_exits_0_on_a_pipe_in_a_legacy_code_page(emulator, tmp_path, encoding, shown):
    plant_run(emulator, "green", [("greeting", PASSED)], displayName="Nightly ✅")
    variables = {"PYTHONIOENCODING": encoding, "CES_MCP_ACCESS_TOKEN": "test-token", **IN_ACTIONS}
    with serving(emulator) as url:
        done = subprocess.run(
            [*COMMAND, "gate", "green", "--endpoint", url, "--app", APP],
            env=isolated_environment(tmp_path) | variables,
            capture_output=True,
            check=False,
        )
    assert (done.returncode, done.stderr) == (0, b"")
    assert shown in done.stdout.decode()
