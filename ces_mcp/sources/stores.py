"""Where resources are kept. A store has `get` and `items`, and knows nothing of who asks."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, Protocol, Self

from ces_mcp.api.client import Api
from ces_mcp.api.request import Request, items_key
from ces_mcp.domain.redaction import Redactor
from ces_mcp.errors import CesMcpError, ReplyError
from ces_mcp.models.base import Json
from ces_mcp.names import Kind

PAGE_SIZE = 100


class ListPage(NamedTuple):
    items: list[Json]
    next_token: str = ""
    """Given back as the hint `pageToken`, it takes the list up from the next page."""


class Listing:
    """The resources of a collection, one at a time. `pages` gives them as they arrive instead."""

    def __init__(self, pages: AsyncGenerator[ListPage, None]) -> None:
        self.pages = pages
        self._left: Iterator[Json] = iter(())

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Json:
        while (item := next(self._left, None)) is None:
            self._left = iter((await anext(self.pages)).items)
        return item

    async def aclose(self) -> None:
        await self.pages.aclose()


class Store(Protocol):
    """A store may ignore a field mask and any hint, so whatever a filter asks must be checked again."""

    async def get(self, kind: Kind, name: str, fields: str = "") -> Json:
        """Raises an error that `is_gone` if there is no such resource."""

    def items(self, kind: Kind, parent: str, fields: str = "", **hints: Any) -> Listing:
        """`fields` is the mask for each item, and `hints` are Google's list parameters."""


class ApiStore:
    def __init__(self, api: Api) -> None:
        self._api = api

    async def get(self, kind: Kind, name: str, fields: str = "") -> Json:
        return await self._api.send(replace(Request.get(kind, name, fields=fields), mask_is_optional=True))

    def items(self, kind: Kind, parent: str, fields: str = "", **hints: Any) -> Listing:
        key = items_key(kind)
        query = {"pageSize": PAGE_SIZE, "fields": fields and f"{key}({fields}),nextPageToken", **hints}
        return Listing(
            self._pages(replace(Request.listing(kind, parent, **query), mask_is_optional=True), key)
        )

    async def _pages(self, request: Request, key: str) -> AsyncGenerator[ListPage, None]:
        async with aclosing(self._api.pages(request)) as replies:
            async for reply in replies:
                items = reply.get(key) or []
                if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
                    raise ReplyError(f"Google's reply is not valid: {key} should be a list of objects.")
                yield ListPage(items, str(reply.get("nextPageToken") or ""))


class MaskedStore:
    """Masks personal details in all that comes from another store, so that nothing above it sees one."""

    def __init__(self, store: Store, redactor: Redactor) -> None:
        self._store, self._redactor = store, redactor

    async def get(self, kind: Kind, name: str, fields: str = "") -> Json:
        with self._masking_errors():
            masked: Json = self._redactor.resource(await self._store.get(kind, name, fields))
        return masked

    def items(self, kind: Kind, parent: str, fields: str = "", **hints: Any) -> Listing:
        return Listing(self._pages(kind, self._store.items(kind, parent, fields, **hints)))

    async def _pages(self, kind: Kind, listed: Listing) -> AsyncGenerator[ListPage, None]:
        with self._masking_errors():
            async with aclosing(listed):
                async for items, token in listed.pages:
                    yield ListPage(self._redactor.resource({kind.collection: items})[kind.collection], token)

    @contextmanager
    def _masking_errors(self) -> Iterator[None]:
        """Google's message can quote a conversation, and an answer can quote the message."""
        try:
            yield
        except CesMcpError as error:
            error.args = (self._redactor.text(str(error)),)
            raise
