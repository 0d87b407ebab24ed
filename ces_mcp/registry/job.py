"""The record that declares a job. Its tool, its command and its method all come from this."""

import inspect
import os
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Concatenate,
    Generic,
    NamedTuple,
    ParamSpec,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from ces_mcp.access import Effect
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import ConfigurationError
from ces_mcp.models.shape import Shape, shape_of
from ces_mcp.registry.tool import Ref
from ces_mcp.session import Session
from ces_mcp.settings import Options, flag, variable

P = ParamSpec("P")
R = TypeVar("R", covariant=True)


@dataclass(frozen=True)
class Arg:
    """Describes a job's parameter, in its `Annotated` type. A positional one is an argument of the command."""

    help: str = ""
    """With no full stop. A default that is not empty is added to it."""
    metavar: str = ""
    key: str = ""
    """The tool's name for it, in snake case, if that is not the parameter's."""
    flags: tuple[str, ...] = ()
    """The command's names for it, if those are not the parameter's. They make even a positional one an option."""
    on_tool: bool = True
    on_command: bool = True
    command_requires: bool = False
    """The command insists on it, though the function has a default."""
    tool_takes_one: bool = False
    """Of a `*parameter`, the tool takes exactly one value."""
    has_variable: bool = False
    """If it is not given, it is read from its CES_MCP_ variable."""
    harmless: bool = False
    """With it the job changes nothing in the app, so whoever runs the process needs no flag for its effect.

    A positional one counts even if it is left out.
    """


class AppArgument(NamedTuple):
    """How a tool names the app. A command has --app for that, and a client has `app=`."""

    key: str = "parent"
    is_required: bool = False
    help: str = ""


@dataclass(frozen=True)
class AsTool:
    name: str
    description: str
    toolset: str = "analysis"
    app: AppArgument | None = None
    reply: Callable[[Any], Answer] | None = None
    """A typed function that picks the tool's reply from the job's answer."""
    reaches_out: bool = False


class Heading(Enum):
    """The sections of `ces-mcp --help`, in order."""

    START = "Get started"
    FAILURES = "Find out what failed, and why"
    TESTS = "Write and update tests"
    UNTESTED = "Find what is untested"
    SEARCH = "Measure Vertex AI Search"
    CI = "Judge a run in CI, and share it"
    SERVING = "Serve and call tools"


class Twin(NamedTuple):
    """Another job, to which a command hands over if `takes` one of its arguments."""

    job: "Job[..., Any]"
    takes: Callable[[str], bool]


@dataclass(frozen=True)
class AsCommand:
    """The command's help is the function's docstring, and its view is the function of that name in `view.py`."""

    heading: Heading
    group: str = ""
    """The job `suite_push` in the group `suite` is `ces-mcp suite push`."""
    brief_json: bool = False
    """Its JSON is shortened as a tool's is, unless --full is given."""
    settings: tuple[str, ...] = ()
    """The settings that act on it beside the usual ones and the flag for its effect. Help lists only those."""
    reads: bool = True
    """Whether it may ask Google for anything. If not, no setting acts on it."""
    twin: Twin | None = None
    if_interrupted: Callable[[], Answer] | None = None


@dataclass(frozen=True)
class Parameter:
    declared: inspect.Parameter

    @property
    def name(self) -> str:
        return self.declared.name

    @property
    def is_repeated(self) -> bool:
        return self.declared.kind is inspect.Parameter.VAR_POSITIONAL

    @property
    def is_positional(self) -> bool:
        return self.declared.kind is not inspect.Parameter.KEYWORD_ONLY

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def default(self) -> Any:
        return () if self.is_repeated else self.declared.default

    @cached_property
    def field(self) -> FieldInfo:
        """Its type, and in `metadata` its bounds and marks."""
        return FieldInfo.from_annotation(self.declared.annotation)

    @property
    def arg(self) -> Arg:
        return next((mark for mark in reversed(self.field.metadata) if isinstance(mark, Arg)), Arg())

    @property
    def ref(self) -> Ref | None:
        return next((mark for mark in self.field.metadata if isinstance(mark, Ref)), None)

    @property
    def json_type(self) -> Any:
        """What a tool and a command take: a path or a date is text, and any collection is a list."""
        return _as_json(self.field.annotation)

    @property
    def shape(self) -> Shape:
        return shape_of(self.json_type)

    @property
    def help(self) -> str:
        shown = "" if self.is_required or not self.default else f"Default: {self.default}"
        return ". ".join(filter(None, (self.arg.help, shown.replace("True", "true"))))

    def value(self, given: Any) -> Any:
        """None is not given."""
        if given is None and self.arg.has_variable and (text := os.environ.get(variable(self.name))):
            try:
                return TypeAdapter(self.json_type).validate_python(text)
            except ValidationError as error:
                why = error.errors()[0]["msg"]
                raise ConfigurationError(f"{flag(self.name)} ({variable(self.name)}): {why}") from None
        return self.default if given is None else given


@dataclass(frozen=True)
class Job(Generic[P, R]):
    function: Callable[Concatenate[Session, P], Awaitable[R]]
    effect: Effect
    tool: AsTool | None
    command: AsCommand | None
    fills_from_the_right: bool
    """Given fewer positional values than it takes, it leaves out the first, as in [[BASELINE] CANDIDATE]."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @property
    def answer_type(self) -> Any:
        return self._signature.return_annotation

    @cached_property
    def parameters(self) -> list[Parameter]:
        _session, *declared = self._signature.parameters.values()
        return [Parameter(each) for each in declared if each.name != "options"]

    @property
    def options(self) -> type[Options] | None:
        """A parameter named `options` stands for each field of its class, with that field's variable."""
        declared = self._signature.parameters.get("options")
        return declared.annotation if declared else None

    @property
    def is_harmless(self) -> bool:
        """Whether no use of it changes the app, so that whoever runs the process needs no flag for its effect."""
        return any(each.arg.harmless and each.is_positional for each in self.parameters)

    def by_name(self, values: Sequence[Any], taken: Collection[str] = ()) -> dict[str, Any] | None:
        """Names positional values, apart from the parameters that are `taken`. None if there are too many."""
        free = [each for each in self.parameters if each.is_positional and each.name not in taken]
        if free and free[0].is_repeated:
            return {free[0].name: tuple(values)}
        if len(values) > len(free):
            return None
        filled = free[len(free) - len(values) :] if self.fills_from_the_right else free
        return {each.name: value for each, value in zip(filled, values, strict=False)}

    async def run(self, session: Session, given: Mapping[str, Any]) -> R:
        """`given` has values of the right types, by parameter."""
        values = {each.name: each.value(given.get(each.name)) for each in self.parameters}
        harmless = (each for each in self.parameters if each.arg.harmless)
        if not (self.is_harmless or any(values[each.name] != each.default for each in harmless)):
            session.require(self.effect, self.name.replace("_", " "))
        # Short names resolve beside the first full one.
        session.resolver.take_context(
            (text, each.ref.kinds)
            for each in self.parameters
            for text in (values[each.name] if each.is_repeated else [values[each.name]])
            if each.ref and isinstance(text, str)
        )
        repeated = [value for each in self.parameters if each.is_repeated for value in values.pop(each.name)]
        function: Callable[..., Awaitable[R]] = self.function
        return await function(
            session, *repeated, **values, **({"options": given["options"]} if self.options else {})
        )

    def __call__(self, session: Session, *values: P.args, **named: P.kwargs) -> Coroutine[Any, Any, R]:
        """For one job to do another, with the same check of its effect."""
        return self.run(session, {**(self.by_name(values, named) or {}), **named})


def job(
    *,
    effect: Effect = Effect.READ,
    tool: AsTool | None = None,
    command: AsCommand | None = None,
    fills_from_the_right: bool = False,
) -> Callable[[Callable[Concatenate[Session, P], Awaitable[R]]], Job[P, R]]:
    """Declares `async def name(session: Session, ...) -> Answer`. Every job is a method of the client."""
    return lambda function: Job(function, effect, tool, command, fills_from_the_right)


def _as_json(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        return hint
    if get_origin(hint) in (Union, UnionType):
        options = [_as_json(option) for option in get_args(hint) if option is not NoneType]
        return next((option for option in options if get_origin(option) is list), options[0])
    if isinstance(origin := get_origin(hint), type) and issubclass(origin, Collection):
        return list[get_args(hint)[0]]  # type: ignore[misc]
    return hint
