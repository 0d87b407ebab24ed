"""One REST request, where it goes, and what came of sending it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlencode

from ces_mcp import names
from ces_mcp.models.base import Json
from ces_mcp.names import Kind, Service
from ces_mcp.settings import Settings

Method = Literal["GET", "POST", "PATCH", "DELETE"]

_ITEMS_KEYS = {"results": "evaluationResults", "versions": "appVersions"}


@dataclass(frozen=True)
class Request:
    service: Service
    method: Method
    resource: str
    suffix: str = ""
    """What follows the resource in the path, such as "/evaluations" or ":runEvaluation"."""
    query: Mapping[str, Any] = field(default_factory=dict)
    body: Json | None = None
    routing_field: str = ""
    """The request field that holds `resource`, where it is neither `parent` nor `name`."""
    changes_nothing: bool = False
    """A POST that only reads, and so may be retried."""
    mask_is_optional: bool = False
    """Its `fields` only save bytes, so it goes without them if Google refuses them."""
    is_page: bool = False
    waits_for_quota: bool = False
    """A write that is refused for the quota has done nothing, so it may be sent again."""
    shows_keys: bool = False
    """The reply comes with its keys, so whoever asks must hide them in all that it shows."""

    @classmethod
    def get(cls, kind: Kind, name: str, **query: Any) -> "Request":
        return cls(kind.service, "GET", name, query=query)

    @classmethod
    def listing(cls, kind: Kind, parent: str, **query: Any) -> "Request":
        if kind is names.TOOLSET_TOOL:
            # Google lists these with a method of their own, which has no pages.
            mask = {"fields": query.get("fields", "").removesuffix(",nextPageToken")}
            return cls(
                kind.service, "POST", parent, ":retrieveTools", mask, {}, "toolset", changes_nothing=True
            )
        if kind is names.SEARCH_RESULT:
            return cls(kind.service, "GET", parent, ":listResults", query, routing_field="evaluation")
        return cls(kind.service, "GET", parent, f"/{kind.collection}", query)

    @property
    def is_read(self) -> bool:
        return self.method == "GET" or self.changes_nothing

    @property
    def collection(self) -> str:
        """That of the resources in the reply. It is empty for a method that gives something else."""
        if self.suffix == ":retrieveTools":
            return names.TOOL.collection
        if ":" in self.suffix:
            return ""
        return self.suffix[1:] or self.resource.rpartition("/")[0].rpartition("/")[2]

    @property
    def routing_header(self) -> str:
        default = "parent" if self.suffix.startswith("/") else "name"
        return urlencode({self.routing_field or default: self.resource}, safe="/")

    def url(self, settings: Settings) -> str:
        path = names.url_path(self.resource)
        base = settings.endpoint or f"https://{self._host(settings)}"
        query = {
            key: str(value).lower() if isinstance(value, bool) else value
            for key, value in self.query.items()
            if value not in (None, "", [])
        }
        return f"{base}/v1beta/{path}{self.suffix}" + (f"?{urlencode(query, doseq=True)}" if query else "")

    def _host(self, settings: Settings) -> str:
        location = names.location_of(self.resource)
        if self.service is Service.SEARCH:
            return ("" if location == "global" else f"{location}-") + "discoveryengine.googleapis.com"
        return f"ces.{location}.rep.googleapis.com" if settings.regional_hosts else "ces.googleapis.com"


def items_key(kind: Kind) -> str:
    """The field of a list reply that holds the resources."""
    return _ITEMS_KEYS.get(kind.collection, kind.collection)


@dataclass(frozen=True)
class HttpOutcome:
    """How one request ended. With a `fault`, `status` is 0 unless the reply had begun."""

    status: int = 0
    body: bytes = b""
    retry_after: str = ""
    fault: str = ""
    timed_out: bool = False
    """The fault is that the request's deadline passed."""
    sent: bool = True
    """This is false only when the request cannot have reached the server."""
    oversize: str = ""
    """The limit that the body went past, in words."""
