import re

import click
import pytest

from ces_mcp.cli import cli
from ces_mcp.settings import Settings, flag
from tests.support.clients import run_cli

COMMON = {flag(name) for name in Settings.model_fields if not Settings.is_secret(name)}


def leaves(command=cli, path=()):
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from leaves(command.get_command(context, name), (*path, name))
    else:
        flags = {
            each.opts[-1] for each in command.params if isinstance(each, click.Option) and not each.hidden
        }
        yield pytest.param(path, flags, id=" ".join(path))


def sections(*arguments):
    """The first word of each entry, by heading. Of an option that has two names, it takes the long one."""
    page = run_cli(*arguments, "--help").stdout
    found = re.findall(r"^(\w.*):\n((?:  .*\n)+)", page, re.MULTILINE)
    return {heading: re.findall(r"^  (?:-\w, )?([\w-]+)", body, re.MULTILINE) for heading, body in found}


def test_each_command_is_listed_once_under_a_job():
    jobs = sections()
    del jobs["Options"]
    assert [name for listed in jobs.values() for name in listed] == cli.list_commands(click.Context(cli))
    assert jobs["Find out what failed, and why"][0] == "diagnose"
    assert "..." not in run_cli("--help").stdout.partition("Options:")[2]


@pytest.mark.parametrize(("path", "flags"), list(leaves()))
def test_a_commands_own_options_come_apart_from_the_common_ones(path, flags):
    shown = sections(*path)
    assert set(shown.get("Options", ())) - {"--help"} == flags - COMMON - {"--help"}
    assert set(shown.get("Common options", ())) - {"--help"} == flags & COMMON


FOR_A_SERVER = {"--schemas", "--toolsets", "--max-result-chars", "--cache-ttl", "--file-root"}
SELDOM = {*FOR_A_SERVER, "--allow-write", "--allow-delete", "--search-quota"}


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("accept", {"--allow-write"}),
        ("diagnose", set()),
        ("compare", {"--allow-write"}),
        ("suite pull", set()),
        ("suite push", {"--allow-write", "--allow-delete"}),
        ("goldens import", {"--allow-write", "--allow-delete"}),
        ("gate", {"--allow-write", "--search-quota"}),
        ("search evaluate", {"--allow-write", "--search-quota"}),
        ("doctor", {"--toolsets"}),
        ("serve", SELDOM),
    ],
)
def test_help_shows_only_the_settings_that_act_on_the_command(command, shown):
    assert SELDOM.intersection(sections(*command.split())["Common options"]) == shown


@pytest.mark.parametrize(("path", "flags"), list(leaves()))
def test_a_setting_that_a_commands_help_speaks_of_is_listed(path, flags):
    assert COMMON.intersection(re.findall(r"--[\w-]+", run_cli(*path, "--help").stdout)) <= flags


def test_a_setting_that_is_not_shown_is_still_taken():
    assert sections("goldens", "template")["Common options"] == ["--help"]
    assert run_cli("goldens", "template", "--demo", "--schemas", "full").exit_code == 0
