"""A job as a command."""

import inspect
import os
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, cast

import click
from click.core import ParameterSource

from ces_mcp.access import Effect
from ces_mcp.cli.asking import ask
from ces_mcp.cli.options import READING, json_flag, terminal_settings, with_options
from ces_mcp.domain.answer import Answer, AnsweredError
from ces_mcp.errors import CesMcpError, ConfigurationError, InternalError
from ces_mcp.jobs import all_jobs
from ces_mcp.models.base import Json
from ces_mcp.registry.job import AsCommand, Heading, Job, Parameter
from ces_mcp.render import terminal
from ces_mcp.render.streams import print_json, say, warn
from ces_mcp.settings import Settings, flag

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_METAVARS = {"integer": "N", "number": "SECONDS"}


@cache
def job_commands() -> dict[str, tuple[Heading, click.Command]]:
    """By name, with the commands of a group inside it."""
    declared = [(job, job.command) for job in all_jobs() if job.command]
    groups = {command.group for _, command in declared}
    found: dict[str, tuple[Heading, click.Command]] = {}
    for job, command in declared:
        name = job.name.removeprefix(f"{command.group}_").replace("_", "-")
        made = _command(job, command, name, is_group=not command.group and name in groups)
        if not command.group:
            found[name] = command.heading, made
            continue
        about = import_module(f"ces_mcp.jobs.{command.group}").__doc__
        _, group = found.setdefault(command.group, (command.heading, click.Group(command.group, help=about)))
        cast("click.Group", group).add_command(made)
    return found


def _command(job: Job[..., Any], declared: AsCommand, name: str, *, is_group: bool) -> click.Command:
    def run(settings: Settings, as_json: bool, full: bool = False, **given: Any) -> None:
        context = click.get_current_context()
        if context.invoked_subcommand:
            if any(
                context.get_parameter_source(name) is ParameterSource.COMMANDLINE for name in context.params
            ):
                raise click.UsageError(f"Options follow the command: {context.command_path} COMMAND --option")
            return
        chosen, given = _chosen(job, declared, given)
        sys.exit(_answer(chosen, settings, given, as_json=as_json, brief=declared.brief_json and not full))

    decorators = _arguments(job) + [_option(each) for each in _options(job)]
    own = {each.name for each in job.parameters}
    # The twin's options are taken too, and its own command's help describes them.
    decorators += [
        _option(p, hidden=True)
        for p in (_options(declared.twin.job) if declared.twin else ())
        if p.name not in own
    ]
    if job.options:
        decorators.append(with_options(job.options, "options"))
    if declared.brief_json:
        decorators.append(click.option("--full", is_flag=True, help="With --json, leave nothing out."))
    callback: Callable[..., Any] = run
    for decorate in reversed([*decorators, json_flag, terminal_settings(*_settings_of(job, declared))]):
        callback = decorate(callback)
    about = inspect.getdoc(job.function)
    if is_group:
        return click.group(name, help=about, invoke_without_command=True)(callback)
    return click.command(name, help=about)(callback)


def _settings_of(job: Job[..., Any], declared: AsCommand) -> list[str]:
    writes = job.effect is Effect.WRITE and not job.is_harmless
    usual = [name for name in READING if name != "regional_hosts" or declared.heading is not Heading.SEARCH]
    return [*(usual if declared.reads else ()), *(["allow_write"] if writes else ()), *declared.settings]


def _is_argument(parameter: Parameter) -> bool:
    return parameter.arg.on_command and parameter.is_positional and not parameter.arg.flags


def _options(job: Job[..., Any]) -> list[Parameter]:
    return [each for each in job.parameters if each.arg.on_command and not _is_argument(each)]


def _arguments(job: Job[..., Any]) -> list[Decorator]:
    listed = list(filter(_is_argument, job.parameters))
    if job.fills_from_the_right:
        usage = "[" * len(listed) + " ".join(f"{each.name.upper()}]" for each in listed)
        return [click.argument("values", nargs=-1, metavar=usage)]
    return list(map(_argument, listed))


def _argument(parameter: Parameter) -> Decorator:
    is_required = parameter.is_required or parameter.arg.command_requires
    usage = parameter.arg.metavar or parameter.name.upper()
    usage = (usage if is_required else f"[{usage}]") + ("..." if parameter.is_repeated else "")
    nargs = -1 if parameter.is_repeated else 1
    return click.argument(
        parameter.name, nargs=nargs, required=is_required, metavar=usage, type=_type(parameter)
    )


def _option(parameter: Parameter, *, hidden: bool = False) -> Decorator:
    """It has no default of its own: what is not given is None, and the job's default applies."""
    arg, shape = parameter.arg, parameter.shape
    flags, text = arg.flags or (flag(parameter.name),), f"{parameter.help}."
    if shape.kind == "boolean":
        both = f"{flags[0]}/--no-{flags[0][2:]}" if parameter.default else flags[0]
        return click.option(both, parameter.name, is_flag=True, default=None, help=text, hidden=hidden)
    return click.option(
        *flags,
        parameter.name,
        type=_type(parameter),
        multiple=shape.kind == "array",
        required=parameter.is_required or arg.command_requires,
        metavar=arg.metavar or _METAVARS.get((shape.item or shape).kind),
        help=text,
        hidden=hidden,
    )


def _type(parameter: Parameter) -> click.ParamType[Any]:
    shape = parameter.shape.item or parameter.shape
    if shape.choices:
        return click.Choice(shape.choices.values, case_sensitive=False)
    if shape.kind not in _METAVARS:
        return click.STRING
    marks = (*parameter.field.metadata, *shape.marks)
    least, most = (
        next((getattr(mark, key) for mark in marks if hasattr(mark, key)), None) for key in ("ge", "le")
    )
    if shape.kind == "integer":
        return click.INT if least is most is None else click.IntRange(least, most)
    return click.FLOAT if least is most is None else click.FloatRange(least, most)


def _chosen(
    job: Job[..., Any], declared: AsCommand, given: dict[str, Any]
) -> tuple[Job[..., Any], dict[str, Any]]:
    """The job that takes these arguments, which is this one or its twin, and the values by its parameters."""
    if job.fills_from_the_right:
        if (named := job.by_name(given.pop("values"))) is None:
            raise click.UsageError("Give at most two. Put a display name with spaces in quotes.")
        given |= named
    given = {name: value for name, value in given.items() if value not in (None, ())}
    if not declared.twin:
        return job, given
    arguments = [each.name for each in job.parameters if _is_argument(each)]
    chosen = (
        declared.twin.job if any(declared.twin.takes(given.get(n, "").strip()) for n in arguments) else job
    )
    # The two jobs' arguments answer to one another by position.
    theirs = [each.name for each in chosen.parameters if _is_argument(each)]
    given = {
        dict(zip(arguments, theirs, strict=True)).get(name, name): value for name, value in given.items()
    }
    for name in sorted(given.keys() - {each.name for each in chosen.parameters}):
        raise ConfigurationError(f"{flag(name)} has no effect on {'a run' if chosen is job else 'search'}.")
    return chosen, given


def _answer(job: Job[..., Any], settings: Settings, given: Json, *, as_json: bool, brief: bool) -> int:
    """Does the job and shows its answer. Returns the exit code."""
    outcome = ""
    try:
        answer, _ = ask(
            settings, lambda dispatcher, progress, tell: dispatcher.ask(job, given, progress, tell)
        )
    except AnsweredError as error:
        answer, outcome = error.answer, error.outcome
    except KeyboardInterrupt:
        if not (job.command and job.command.if_interrupted):
            raise
        answer = job.command.if_interrupted()
    try:
        if as_json:
            warn(answer.notices)
            print_json((answer.brief() if brief else answer).to_json())
        else:
            _show(job, answer)
    except BrokenPipeError:
        # A reader such as `head` has left. The exit code must still be the answer's.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except CesMcpError:
        raise
    except Exception as error:
        # Left alone it would exit 1, which says that a check failed.
        raise InternalError(job.name, error) from error
    if outcome:
        say(outcome)
    return int(answer.exit_code)


def _show(job: Job[..., Any], answer: Answer) -> None:
    """A view returns what to show. One that returns nothing has printed it all itself, the notices too."""
    module = job.function.__module__.removesuffix("job") + "view"
    view = getattr(import_module(module), job.name, None) if find_spec(module) else None
    if not view:
        print_json(answer.to_json())
    elif (shown := view(answer)) is not None:
        terminal.show(shown)
        warn(answer.notices)
