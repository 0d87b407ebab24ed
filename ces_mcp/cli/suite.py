"""`ces-mcp suite`: evaluations as files in git."""

import sys

import click

from ces_mcp.cli.options import json_flag, terminal_settings
from ces_mcp.cli.session import ask, show
from ces_mcp.jobs.suite import view as views
from ces_mcp.settings import Settings

EXIT_FAILED = 1

_folder = click.argument("folder", metavar="DIR")
_prune = click.option("--prune", is_flag=True, help="Also delete from the app what was deleted from DIR.")
_dry_run = click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")


@click.group()
def suite() -> None:
    """Keep evaluations as files in git.

    DIR holds Google's export layout, cxas-scrapi's golden YAML, or a mix.
    """


@suite.command()
@_folder
@json_flag
@terminal_settings
def check(settings: Settings, folder: str, as_json: bool) -> None:
    """List every problem in DIR; exit 1 on an error.

    It needs no credentials. Names are looked up in --app if there is one, and else in the folder.
    """
    found = ask(settings, lambda ces: ces.suite_check(folder))
    show(found, views.check, as_json)
    sys.exit(0 if found.valid else EXIT_FAILED)


@suite.command()
@_folder
@_dry_run
@click.option(
    "--force", is_flag=True, help="Take the app's side everywhere, and show the edits that are lost."
)
@json_flag
@terminal_settings
def pull(settings: Settings, folder: str, dry_run: bool, force: bool, as_json: bool) -> None:
    """Write the app's changes to DIR; exit 1 on a conflict.

    Your own edits stay, and no file is deleted.
    """
    pulled = ask(settings, lambda ces: ces.suite_pull(folder, force=force, dry_run=dry_run))
    show(pulled, views.pull, as_json)
    sys.exit(0 if pulled.complete else EXIT_FAILED)


@suite.command()
@_folder
@_prune
@json_flag
@terminal_settings
def diff(settings: Settings, folder: str, prune: bool, as_json: bool) -> None:
    """Show what differs, and on which side; exit 1 if anything."""
    found = ask(settings, lambda ces: ces.suite_diff(folder, prune=prune))
    show(found, views.diff, as_json)
    sys.exit(EXIT_FAILED if found.differs else 0)


@suite.command()
@_folder
@_dry_run
@_prune
@click.option("--force", is_flag=True, help="Take DIR's side everywhere, and show the edits that are lost.")
@json_flag
@terminal_settings
def push(settings: Settings, folder: str, dry_run: bool, prune: bool, force: bool, as_json: bool) -> None:
    """Check DIR, then write its changes to the app, in place.

    Edits that were made in the app stay. It needs --allow-write, and with --prune also --allow-delete. It exits 1 on
    a conflict, or if a write was not made or did not read back as written; pushing again goes on from there.
    """
    pushed = ask(settings, lambda ces: ces.suite_push(folder, prune=prune, force=force, dry_run=dry_run))
    show(pushed, views.diff, as_json)
    sys.exit(0 if pushed.complete or (dry_run and not pushed.conflicts) else EXIT_FAILED)
