"""Google's five standard methods as tools, each from a declaration with no handler of its own.

Keyword arguments add query parameters, as `name=(type, default or Field)`.
"""

import re
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model
from pydantic.alias_generators import to_snake

from ces_mcp import names
from ces_mcp.access import Effect
from ces_mcp.api.request import Request, items_key
from ces_mcp.errors import ArgumentError, quoted
from ces_mcp.models import ces
from ces_mcp.models.base import Json, Wire, camel
from ces_mcp.models.repair import Body
from ces_mcp.names import Kind
from ces_mcp.registry.tool import Arguments, Call, Ref, Tool
from ces_mcp.tools.updating import update_resource
from ces_mcp.writes import bodies

QueryParameter = tuple[Any, Any]
FILTER: QueryParameter = (str, Field("", description="AIP-160, snake_case"))
ORDER_BY: QueryParameter = (str, Field("", description="name, create_time or update_time"))
ORDER_BY_CREATION: QueryParameter = (str, Field("", description="name or create_time"))
ETAG: QueryParameter = (str, Field("", description="Refuse if it has changed since this etag was read"))
_PAGE_FIELDS = ("nextPageToken", "unreachable")


class Masked(Arguments):
    fields: str = Field("", description="Field mask")


class Paged(Masked):
    page_size: int | None = Field(None, ge=0)
    page_token: str = ""


def page_query(arguments: Paged, items: str, *without: str) -> Json:
    """The arguments as a query, with a mask that cannot lose the next page."""
    query = arguments.given(*without)
    terms = _terms(arguments.fields)
    if terms and "*" not in terms:
        of_page = [term for term in terms if camel(re.split(r"\W", term)[0]) in (items, *_PAGE_FIELDS)]
        # Models often give the fields of an item, where Google wants those of the page.
        if of_items := [term for term in terms if term not in of_page]:
            of_page.insert(0, f"{items}({','.join(of_items)})")
        query["fields"] = ",".join(dict.fromkeys([*of_page, "nextPageToken"]))
    return query


def _terms(mask: str) -> list[str]:
    """Split at the commas outside brackets."""
    terms: list[str] = []
    for piece in mask.replace(" ", "").split(","):
        if terms and terms[-1].count("(") > terms[-1].count(")"):
            terms[-1] += f",{piece}"
        elif piece:
            terms.append(piece)
    return terms


def get_tool(
    name: str, description: str, kind: Kind, output: type[BaseModel], **query: QueryParameter
) -> Tool:
    async def handler(call: Call, arguments: Any) -> Json:
        return await call.api.send(Request.get(kind, arguments.name, **arguments.given("name")))

    arguments = _arguments(name, Masked, name=_reference(kind), **query)
    return Tool(name, description, Effect.READ, arguments, output, handler)


def list_tool(
    name: str, description: str, kind: Kind, output: type[BaseModel], **query: QueryParameter
) -> Tool:
    items = items_key(kind)

    async def handler(call: Call, arguments: Any) -> Json:
        return await call.api.send(
            Request.listing(kind, arguments.parent, **page_query(arguments, items, "parent"))
        )

    arguments = _arguments(name, Paged, parent=_reference(kind.parent), **query)
    return Tool(name, description, Effect.READ, arguments, output, handler, items)


def create_tool(
    name: str, description: str, kind: Kind, model: type[Wire], *, id_required: bool = False
) -> Tool:
    field = to_snake(model.__name__)
    id_parameter = camel(f"{field}_id")

    async def handler(call: Call, arguments: Any) -> Json:
        given: Json = getattr(arguments, field)
        # An export has the id where the name belongs. A full name is that of the resource being copied.
        exported_id = "" if "/" in given.get("name", "") else given.get("name", "")
        chosen_id = getattr(arguments, f"{field}_id") or exported_id
        if chosen_id and (not names.is_id(chosen_id) or chosen_id == names.WILDCARD):
            raise ArgumentError(f"{id_parameter}: {quoted(chosen_id)} cannot be part of a resource name.")
        body = await bodies.for_create(call, model, given, arguments.parent, camel(field))
        query = {id_parameter: chosen_id}
        return await call.api.send(
            Request(kind.service, "POST", arguments.parent, f"/{kind.collection}", query, body)
        )

    chosen: QueryParameter = (
        str,
        Field(min_length=1) if id_required else Field("", description="Generated if left out"),
    )
    fields = {field: (Annotated[Json, Body(model)], ...), f"{field}_id": chosen}
    arguments = _arguments(name, Arguments, parent=_reference(kind.parent), **fields)
    return Tool(name, description, Effect.WRITE, arguments, model, handler)


def update_tool(name: str, description: str, kind: Kind, model: type[Wire]) -> Tool:
    field = to_snake(model.__name__)

    async def handler(call: Call, arguments: Any) -> Json:
        return await update_resource(call, kind, model, getattr(arguments, field), arguments.update_mask)

    mask = Field(
        "", description="Comma-separated fields. Default: those given. One listed but not given is cleared"
    )
    fields = {field: (Annotated[Json, Body(model, edited=True)], ...), "update_mask": (str, mask)}
    return Tool(name, description, Effect.WRITE, _arguments(name, Arguments, **fields), model, handler)


def delete_tool(
    name: str, description: str, kind: Kind, output: type[BaseModel] = ces.Empty, **query: QueryParameter
) -> Tool:
    async def handler(call: Call, arguments: Any) -> Json:
        return await call.api.send(
            Request(kind.service, "DELETE", arguments.name, query=arguments.given("name"))
        )

    arguments = _arguments(name, Arguments, name=_reference(kind), **query)
    return Tool(name, description, Effect.DELETE, arguments, output, handler)


def _reference(kind: Kind | None) -> QueryParameter:
    assert kind, "only a resource with a parent can be listed or created"
    return Annotated[str, Ref(kind)], ...


def _arguments(tool: str, base: type[Arguments], /, **fields: Any) -> type[Arguments]:
    return create_model(f"{camel(tool)}Arguments", __base__=base, **fields)
