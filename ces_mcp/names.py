"""Resource names: which kinds exist, and what may enter a URL or choose a host."""

import re
from dataclasses import dataclass, field
from enum import Enum
from urllib.parse import parse_qs, quote, unquote

from ces_mcp.errors import ArgumentError, quoted

WILDCARD = "-"
MAX_LENGTH = 1024
APP_REGIONS = ("us", "eu")
SEARCH_REGIONS = ("global", "us", "eu")

# A project id may hold a domain: example.com:my-project.
_PROJECT = re.compile(r"[A-Za-z0-9][A-Za-z0-9.:_-]*")
_LOCATION = re.compile(r"[a-z][a-z0-9-]{0,39}")
# Ids are whatever their authors chose, so only what could redirect a request is refused.
_UNSAFE = re.compile(r"[/?#%\\\x00-\x1f\x7f\ud800-\udfff]|\.\.|^\.?$")
_CONSOLE = re.compile(
    r"(?:https?://)?ces\.cloud\.google\.com/(?:u/\d+/)?(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?", re.IGNORECASE
)


class Service(Enum):
    CES = "ces"
    SEARCH = "discoveryengine"


@dataclass(frozen=True)
class Kind:
    """A kind of resource. Each path lists the collections that follow `projects/*/locations/*`."""

    label: str
    service: Service
    paths: tuple[tuple[str, ...], ...]
    parent: "Kind | None" = field(default=None, compare=False)

    @property
    def collection(self) -> str:
        return self.paths[0][-1]

    @property
    def template(self) -> str:
        return "/".join(f"{collection}/*" for collection in ("projects", "locations", *self.paths[0]))

    def child(self, label: str, collection: str) -> "Kind":
        return Kind(label, self.service, tuple((*path, collection) for path in self.paths), self)

    def matches(self, name: str) -> bool:
        """Whether the name has this kind's shape. `check` also looks at the ids."""
        segments = name.split("/")
        collections = tuple(segments[::2])
        return (
            len(segments) % 2 == 0
            and collections[:2] == ("projects", "locations")
            and collections[2:] in self.paths
        )


LOCATION = Kind("location", Service.CES, ((),))
OPERATION = LOCATION.child("operation", "operations")
APP = LOCATION.child("app", "apps")
AGENT = APP.child("agent", "agents")
TOOL = APP.child("tool", "tools")
TOOLSET = APP.child("toolset", "toolsets")
TOOLSET_TOOL = TOOLSET.child("toolset's tool", "tools")
GUARDRAIL = APP.child("guardrail", "guardrails")
EXAMPLE = APP.child("example", "examples")
VERSION = APP.child("app version", "versions")
DEPLOYMENT = APP.child("deployment", "deployments")
CHANGELOG = APP.child("changelog entry", "changelogs")
CONVERSATION = APP.child("conversation", "conversations")
EVALUATION = APP.child("evaluation", "evaluations")
RESULT = EVALUATION.child("evaluation result", "results")
RUN = APP.child("evaluation run", "evaluationRuns")
DATASET = APP.child("evaluation dataset", "evaluationDatasets")
EXPECTATION = APP.child("evaluation expectation", "evaluationExpectations")
SCHEDULE = APP.child("scheduled run", "scheduledEvaluationRuns")

SEARCH_LOCATION = Kind("location", Service.SEARCH, ((),))
SEARCH_EVALUATION = SEARCH_LOCATION.child("search evaluation", "evaluations")
SEARCH_RESULT = SEARCH_EVALUATION.child("search evaluation result", "results")
QUERY_SET = SEARCH_LOCATION.child("sample query set", "sampleQuerySets")
SAMPLE_QUERY = QUERY_SET.child("sample query", "sampleQueries")
SEARCH_OPERATION = Kind(
    "operation",
    Service.SEARCH,
    (("operations",), ("evaluations", "operations"), ("sampleQuerySets", "operations")),
)
SEARCH_COLLECTION = SEARCH_LOCATION.child("collection", "collections")
SEARCH_APP = SEARCH_COLLECTION.child("search app", "engines")
DATA_STORE = SEARCH_COLLECTION.child("data store", "dataStores")
ENGINE = Kind(
    "search app or data store",
    Service.SEARCH,
    (("collections", "engines"), ("collections", "dataStores"), ("dataStores",)),
)
SERVING_CONFIG = ENGINE.child("serving configuration", "servingConfigs")
SESSION = ENGINE.child("search session", "sessions")
ANSWER = SESSION.child("answer", "answers")


def check(name: str, *kinds: Kind) -> Kind:
    """The first of `kinds` that the name is a well-formed example of."""
    for kind in kinds:
        if kind.matches(name):
            _check_segments(name)
            return kind
    expected = " or ".join(f"{kind.label} ({kind.template})" for kind in kinds)
    raise ArgumentError(f"{quoted(name)} is not the name of any {expected}.")


def is_full(text: str) -> bool:
    """Whether the text is meant as a full name. A display name too can start with "projects/"."""
    return text.startswith("projects/") and text.count("/") >= 3


def is_address(text: str) -> bool:
    """Whether the text is the address of a page in Google's console."""
    return bool(_CONSOLE.match(text.strip()))


def as_meant(text: str, *kinds: Kind) -> str:
    """Returns what someone gave as a name, trimmed. For a console address, it returns the name within it."""
    if not (address := _CONSOLE.match(text.strip())):
        return text.strip()
    path, query = unquote(address["path"]).rstrip("/"), parse_qs(address["query"] or "")
    if query.get("panel") == ["conversation_list"] and "id" in query and CONVERSATION in kinds:
        conversation = f"{ancestor(path, APP)}/conversations/{query['id'][0]}"
        path = conversation if CONVERSATION.matches(conversation) else path
    for kind in kinds:
        if kind.service is Service.CES and (name := ancestor(path, kind)):
            check(name, kind)
            return name
    advice = " Give it as the app (--app), with a short name here." if ancestor(path, APP) else ""
    raise ArgumentError(f"The console address {quoted(text)} names no {kinds[0].label}.{advice}")


def is_id(text: str) -> bool:
    """Whether the text can be one segment of a name."""
    return not _UNSAFE.search(text)


def url_path(name: str) -> str:
    """A name, or a name and a collection, as a URL path. The last line of defence: it checks again."""
    _check_segments(name)
    _, project, rest = name.split("/", 2)
    return f"projects/{project}/{quote(rest)}"


def _check_segments(name: str) -> None:
    if len(name) > MAX_LENGTH:
        raise ArgumentError(f"A resource name has at most {MAX_LENGTH} characters, not {len(name)}.")
    segments = name.split("/")
    if len(segments) < 4 or segments[0] != "projects" or segments[2] != "locations":
        raise ArgumentError(f"{quoted(name)} does not start with projects/*/locations/*.")
    for segment in segments:
        if not is_id(segment):
            raise ArgumentError(
                f"{quoted(name)} has the segment {quoted(segment)}. A segment cannot be empty "
                "or hold '..', '?', '#', '%', a backslash or a control character."
            )
    for label, pattern, value in (("project", _PROJECT, segments[1]), ("location", _LOCATION, segments[3])):
        if not pattern.fullmatch(value):
            raise ArgumentError(f"{quoted(value)} in {quoted(name)} is not a valid {label}.")


def project_of(name: str) -> str:
    return name.split("/")[1]


def location_of(name: str) -> str:
    return name.split("/")[3]


def id_of(name: str) -> str:
    return name.rpartition("/")[2]


def search_locations(place: str) -> list[str]:
    """Returns every search location of a project, global first, or the one location that `place` names."""
    name = f"projects/{place.strip().removeprefix('projects/')}"
    if SEARCH_LOCATION.matches(name):
        locations = [name]
    elif name.count("/") == 1 and _PROJECT.fullmatch(project_of(name)):
        locations = [f"{name}/locations/{region}" for region in SEARCH_REGIONS]
    else:
        raise ArgumentError(
            f"{quoted(place)} is not a valid project. Give its id, or {SEARCH_LOCATION.template}."
        )
    check(locations[0], SEARCH_LOCATION)
    return locations


def operation_label(toolset: str, tool_id: str) -> str:
    """Google's display name for a tool of the toolset with that display name."""
    return f"{toolset.replace(' ', '_')}_{tool_id}"


def default_collection(location: str) -> str:
    return f"{location}/collections/default_collection"


def short_config(name: str) -> str:
    """Returns a serving configuration's name as APP/CONFIG."""
    return f"{id_of(parent_of(name))}/{id_of(name)}"


def ancestor(name: str, kind: Kind) -> str | None:
    """The resource of that kind which the name is, or lies under."""
    segments = name.split("/")
    prefixes = ("/".join(segments[: 4 + 2 * len(path)]) for path in kind.paths)
    return next(filter(kind.matches, prefixes), None)


def parent_of(name: str) -> str:
    return name.rsplit("/", 2)[0]


def key(name: str) -> str:
    """The name without its project, to tell apart the resources of one project however Google spells it."""
    return name.split("/", 2)[-1] if name.startswith("projects/") else name


def in_app(name: str) -> str:
    """What follows the app in a resource name, such as "tools/ID". Any other text is returned as it is."""
    return name.split("/", 6)[-1] if name.startswith("projects/") else name


def collection_of(path: str) -> str:
    """Of a path under an app, such as agents/ID."""
    return path.partition("/")[0]


def same_project(one: str, other: str) -> bool:
    """Whether two names may be in one project. Two ids differ, but an id cannot be told from its number."""
    if not (one.startswith("projects/") and other.startswith("projects/")):
        return True
    first, second = project_of(one), project_of(other)
    return first == second or first.isdigit() != second.isdigit()


def same(one: str, other: str) -> bool:
    return key(one) == key(other) and same_project(one, other)


def is_under(name: str, parent: str) -> bool:
    return key(name).startswith(f"{key(parent)}/") and same_project(name, parent)


def beside(given: str, name: str) -> str:
    """A name from a reply, with its project spelt as in `given`: --allow-project may know only that form."""
    return f"projects/{project_of(given)}/{key(name)}"
