"""The record that declares a tool, and the marks that its arguments can carry."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict

from ces_mcp.access import Effect
from ces_mcp.models.base import Json, Report, camel
from ces_mcp.names import Kind
from ces_mcp.session import Session


class Call(Session):
    part = ""
    """The piece of the reply that was asked for, if any. Dispatch cuts it out."""
    same_reply = "the same arguments"
    """What to call again with to get this same reply, for the advice in `_omitted`."""


class Arguments(BaseModel):
    """A tool's input: snake_case here, camelCase to the caller."""

    model_config = ConfigDict(alias_generator=camel, extra="forbid", defer_build=True, allow_inf_nan=False)

    def given(self, *without: str) -> Json:
        """The arguments that the caller gave, by their JSON names."""
        return self.model_dump(by_alias=True, exclude_unset=True, exclude=set(without))


class Ref:
    """Marks a string, or a list of them, as naming a resource of one of these kinds.

    The handler gets full, checked names: ids, display names and `latest` are resolved first, and a
    required app or location that was left out is filled in from --app.
    """

    def __init__(self, *kinds: Kind) -> None:
        self.kinds = kinds


A = TypeVar("A", bound=Arguments)
Handler = Callable[[Call, A], Awaitable[Json | Report]]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    effect: Effect
    input: type[Arguments]
    output: type[BaseModel]
    handler: Handler[Any]
    """Returns Google's JSON, which is validated against `output`, or a Report."""
    items: str = ""
    """For a tool that takes pageSize and pageToken: the list in its reply. A page too large is split."""
    toolset: str = ""
    reaches_out: bool = False
    """It calls a team's own tools, which may do anything to any system."""

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").capitalize().replace("csv", "CSV")

    @property
    def annotations(self) -> dict[str, bool]:
        return {
            "readOnlyHint": self.effect is Effect.READ,
            "destructiveHint": self.effect is Effect.DELETE or self.reaches_out,
            "idempotentHint": self.effect is Effect.READ,
            "openWorldHint": self.reaches_out,
        }


def tool(
    description: str, *, effect: Effect = Effect.READ, output: type[BaseModel] | None = None, items: str = ""
) -> Callable[[Handler[A]], Tool]:
    """Declare `async def name(call: Call, arguments: Input) -> Output`. One that returns Json gives `output`."""

    def declare(handler: Handler[A]) -> Tool:
        _, arguments, returned = get_type_hints(handler).values()
        return Tool(handler.__name__, description, effect, arguments, output or returned, handler, items)

    return declare
