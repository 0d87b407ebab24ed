"""The five standard methods, for any kind of resource. A subclass overrides what is particular to it."""

import re
from collections.abc import Iterable
from hashlib import sha256

from ces_mcp.emulator import filters, masks, messages, paging
from ces_mcp.emulator.proto import encode_bytes, timestamp
from ces_mcp.emulator.router import Call, Route
from ces_mcp.emulator.state import State, Store
from ces_mcp.emulator.status import RpcError, invalid
from ces_mcp.models.base import Json, Wire
from ces_mcp.models.ces import Empty
from ces_mcp.models.shape import fields_of
from ces_mcp.names import WILDCARD, Kind, id_of, parent_of

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,62}")


class Collection:
    orders: tuple[str, ...] = ("update_time", "create_time", "name")
    """What orderBy takes; the first is the default."""
    page_sizes = paging.PageSizes()
    get_parameters: tuple[str, ...] = ()
    list_parameters: tuple[str, ...] = ("filter", "orderBy")
    delete_parameters: tuple[str, ...] = ("etag",)
    delete_reply: type[Wire] = Empty
    limit: int | None = None
    """The most that one parent can hold."""

    def __init__(self, kind: Kind, model: type[Wire], list_model: type[Wire]) -> None:
        self.kind, self.model, self.list_model = kind, model, list_model
        self.id_parameter = re.sub("ies$", "ys", kind.collection).removesuffix("s") + "Id"
        self.list_field = next(name for name, f in fields_of(list_model).items() if f.item and f.item.model)

    def routes(self, *methods: str) -> list[Route]:
        """For those of get, list, create, update and delete that are named; for all when none is."""
        kind, model, listing = self.kind, self.model, (*paging.PARAMETERS, *self.list_parameters)
        routes = {
            "get": Route("GET", kind, self.get, model, parameters=self.get_parameters),
            "list": Route("GET", kind, self.list_page, self.list_model, collection=True, parameters=listing),
            "create": Route(
                "POST", kind, self.create, model, collection=True, parameters=(self.id_parameter,), body=model
            ),
            "update": Route("PATCH", kind, self.update, model, parameters=("updateMask",), body=model),
            "delete": Route(
                "DELETE", kind, self.delete, self.delete_reply, parameters=self.delete_parameters
            ),
        }
        return [routes[method] for method in methods or routes]

    def view(self, call: Call, resource: Json) -> Json:
        """The resource as a reply shows it: the place to add derived fields."""
        return resource

    def prepare(self, state: State, resource: Json) -> Json:
        """The resource as it will be stored: the place to refuse a create or an update."""
        return resource

    def selected(self, call: Call) -> Iterable[Json]:
        """What a list call asks for, in any order."""
        return filter(filters.parse(call.text("filter"), self.model), call.state.store.members(call.name))

    def order(self, call: Call) -> paging.Order:
        return paging.order_by(call.text("orderBy"), self.orders)

    def get(self, call: Call) -> Json:
        return self.view(call, call.state.store.get(call.name))

    def list_page(self, call: Call) -> Json:
        # Planted resources need no parent.
        if next(call.state.store.members(call.name), None) is None:
            require_parent(call.state, call.parent)
        reply = paging.page(
            call, self.list_field, lambda: self.selected(call), self.page_sizes, self.order(call)
        )
        if self.list_field in reply:
            reply[self.list_field] = [self.view(call, resource) for resource in reply[self.list_field]]
        return reply

    def create(self, call: Call) -> Json:
        return self.view(call, self.add(call.state, call.parent, call.body, call.text(self.id_parameter)))

    def add(self, state: State, parent: str, body: Json, resource_id: str = "") -> Json:
        require_parent(state, parent, wildcard=False)
        if resource_id and not _ID.fullmatch(resource_id):
            raise invalid(
                f"{self.id_parameter} must be 1 to 63 letters, digits, '-' or '_': {resource_id!r}."
            )
        collection = f"{parent}/{self.kind.collection}"
        name = f"{collection}/{resource_id or state.new_id()}"
        if state.store.find(name):
            raise RpcError("ALREADY_EXISTS", f"Resource '{name}' already exists.")
        if self.limit and state.store.count(collection) >= self.limit:
            raise RpcError("RESOURCE_EXHAUSTED", f"'{collection}' has reached its limit of {self.limit}.")
        return self.save(state, body | {"name": name})

    def update(self, call: Call) -> Json:
        old = call.state.store.get(call.name)
        _check_etag(old, call.body.get("etag", ""))
        return self.view(call, self.save(call.state, self.revised(call, old)))

    def revised(self, call: Call, old: Json) -> Json:
        return masks.updated(self.model, old, call.body, call.text("updateMask"))

    def save(self, state: State, resource: Json) -> Json:
        messages.require(self.model, resource)
        return state.store.put(stamped(self.model, self.prepare(state, resource), state))

    def delete(self, call: Call) -> Json:
        resource = call.state.store.get(call.name)
        _check_etag(resource, call.text("etag"))
        self.release(call, resource)
        call.state.store.discard(call.name)
        return {}

    def release(self, call: Call, resource: Json) -> None:
        """The place to refuse a delete, or to remove what depends on the resource."""


def stamped(model: type[Wire], resource: Json, state: State) -> Json:
    """With those of the times, authors and etag of a write that the model has."""
    now = timestamp(state.now())
    stamps = {
        "createTime": resource.get("createTime", now),
        "createdBy": resource.get("createdBy", state.caller),
        "updateTime": now,
        "lastUpdatedBy": state.caller,
        "etag": etag(resource["name"], now),
    }
    return resource | {name: value for name, value in stamps.items() if name in model.output_only_fields}


def etag(name: str, update_time: str) -> str:
    return encode_bytes(sha256(ascii((name, update_time)).encode()).digest())


def require_parent(state: State, parent: str, *, wildcard: bool = True) -> None:
    if wildcard and id_of(parent) == WILDCARD:
        parent = parent_of(parent)
    is_location = parent.count("/") <= 3
    if not is_location:
        state.store.get(parent)


def _check_etag(resource: Json, given: str) -> None:
    if given and given != resource.get("etag"):
        raise RpcError("ABORTED", f"The etag is stale: '{resource['name']}' has changed since it was read.")


def referenced(store: Store, app: str, kind: Kind, name: str) -> Json:
    """The resource of that kind and app which a request names."""
    if not kind.matches(name) or not name.startswith(f"{app}/"):
        raise invalid(f"{name!r} is not the full name of any {kind.label} of '{app}'.")
    return store.get(name)
