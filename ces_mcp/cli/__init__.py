"""The `ces-mcp` command."""

import sys
from importlib import import_module
from typing import Any

import click

from ces_mcp.errors import CesMcpError, did_you_mean, quoted
from ces_mcp.registry.job import Heading
from ces_mcp.render.streams import safe_streams
from ces_mcp.version import __version__
from ces_mcp.wording import printable

EXIT_ERROR = 2

# The commands that are no job, each with its module, under the heading that --help lists it by.
_PLAIN = {
    Heading.START: {"demo": "demo", "doctor": "doctor", "config": "config"},
    Heading.SERVING: {"serve": "serve", "tools": "tools", "call": "tools", "emulator": "emulator"},
}
_MODULES = {name: module for commands in _PLAIN.values() for name, module in commands.items()}


def _job_commands() -> dict[str, tuple[Heading, click.Command]]:
    # They need rich, which a server does not.
    from ces_mcp.cli.job_command import job_commands

    return job_commands()


def _listed_under(heading: Heading) -> list[str]:
    return [*_PLAIN.get(heading, ()), *(name for name, (own, _) in _job_commands().items() if own is heading)]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for heading in Heading for name in _listed_under(heading)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name in _MODULES:
            command: click.Command = getattr(import_module(f"{__name__}.{_MODULES[cmd_name]}"), cmd_name)
            return command
        if cmd_name not in _job_commands():
            ctx.fail(
                f"There is no command {quoted(cmd_name)}.{did_you_mean(cmd_name, self.list_commands(ctx))}"
            )
        return _job_commands()[cmd_name][1]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for heading in Heading:
            with formatter.section(heading.value):
                formatter.write_dl(
                    (name.ljust(width), self.get_command(ctx, name).get_short_help_str(200))
                    for name in _listed_under(heading)
                )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        names_no_command = not args or (
            args[0].startswith("-") and args[0] not in ("--help", "-h", "--version")
        )
        return super().parse_args(ctx, ["serve", *args] if names_no_command else args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            if ctx.invoked_subcommand == "serve" and "extra argument" in error.message:
                ctx.fail(f"{error.message}. Options follow the command: ces-mcp COMMAND --option")
            raise
        except CesMcpError as error:
            # Google's message can quote a conversation, escape sequences and all.
            click.echo(f"Error: {printable(str(error))}", err=True)
            sys.exit(EXIT_ERROR)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="ces-mcp", message="%(prog)s %(version)s")
@click.pass_context
def cli(ctx: click.Context) -> None:
    """Read, run and explain CX Agent Studio and Vertex AI Search evaluations.

    With no command it serves MCP over stdio. Options follow the command, and the server's are also
    variables: CES_MCP_APP stands for --app. Start with `ces-mcp demo`.
    """
    # The server's streams carry its protocol and its log, which are both JSON.
    if ctx.invoked_subcommand != "serve":
        ctx.with_resource(safe_streams())


def main() -> None:
    cli(prog_name="ces-mcp")
