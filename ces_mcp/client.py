"""The Python API. Each job is a method, which returns a typed answer. `client.pyi` lists them."""

import warnings
from collections.abc import Awaitable, Callable
from typing import Any, Self

from pydantic_core import PydanticSerializationError, to_jsonable_python

from ces_mcp.assembly import build_dispatcher
from ces_mcp.domain.answer import Answer
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs import all_jobs
from ces_mcp.journal import Progress
from ces_mcp.models.base import Json
from ces_mcp.registry.dispatch import LOCAL
from ces_mcp.registry.job import Job
from ces_mcp.registry.job_method import checked_arguments, signature_of
from ces_mcp.settings import TOOLSETS, UNLIMITED, Settings


class Client:
    """Use it as `async with Client(app=...) as ces`. Every failure is a `CesMcpError`.

    It takes the commands' options by their Python names, and reads the same CES_MCP_ variables. Wherever a
    method takes a run, it also takes the path of a snapshot.
    """

    def __init__(
        self,
        *,
        app: str | None = None,
        demo: bool | None = None,
        allow_write: bool | None = None,
        allow_delete: bool | None = None,
        on_progress: Progress | None = None,
        on_message: Callable[[str], None] | None = None,
        **options: Any,
    ) -> None:
        given = {"app": app, "demo": demo, "allow_write": allow_write, "allow_delete": allow_delete}
        # The budget and the choice of tools are for a server's model, though their variables reach here too.
        settings = Settings.build({"max_result_chars": 0, "toolsets": TOOLSETS} | given | options, UNLIMITED)
        self._dispatcher = build_dispatcher(settings)
        self._on_progress, self._on_message = on_progress, on_message

    @property
    def settings(self) -> Settings:
        return self._dispatcher.settings

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._dispatcher.aclose()

    async def call(self, tool: str, /, **arguments: Any) -> Json:
        """Calls any tool, and returns its JSON. Paths, dates and tuples go as JSON would have them."""
        try:
            given = to_jsonable_python(arguments)
        except (PydanticSerializationError, UnicodeError) as error:
            raise ArgumentError(f"An argument cannot be written as JSON. {error}") from None
        return (await self._dispatcher.call(tool, given, LOCAL, self._on_progress)).data


def _method(job: Job[..., Any]) -> Callable[..., Awaitable[Any]]:
    async def method(self: Client, /, *values: Any, **named: Any) -> Any:
        given = checked_arguments(job, values, named)
        answer, notices = await self._dispatcher.ask(job, given, self._on_progress, self._on_message)
        for notice in () if isinstance(answer, Answer) else notices:
            warnings.warn(notice, stacklevel=2)
        return answer

    method.__name__, method.__qualname__, method.__doc__ = (
        job.name,
        f"Client.{job.name}",
        job.function.__doc__,
    )
    method.__signature__ = signature_of(job)  # type: ignore[attr-defined]
    return method


for _job in all_jobs():
    setattr(Client, _job.name, _method(_job))
