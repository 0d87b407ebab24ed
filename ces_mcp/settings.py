"""Configuration. The CLI turns each field into an option and a CES_MCP_ variable."""

import ipaddress
import os
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self, get_origin
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    DirectoryPath,
    Field,
    PrivateAttr,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)

from ces_mcp import names
from ces_mcp.errors import ArgumentError, ConfigurationError, did_you_mean, quoted
from ces_mcp.repository import CONFIG, Repository

TOOLSETS = ("evaluations", "analysis", "goldens", "search", "app", "admin", "suite")
DEFAULT_TOOLSETS = TOOLSETS[:4]
MIN_RESULT_CHARS = 4000
# A person or a program has no context window to protect, and can wait.
UNLIMITED = {"max_result_chars": 0, "call_timeout": 0, "toolsets": ("all",)}
SAMPLE_NOTICE = "Sample data from the built-in emulator, not from Google."

_HEADER_VALUE = re.compile(r"[!-~]*")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def variable(field: str) -> str:
    return f"CES_MCP_{field.upper()}"


def flag(field: str) -> str:
    return f"--{field.replace('_', '-')}"


class Options(BaseModel):
    """A group of options. A secret has a variable but no flag, since flags show in process lists."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    _given: frozenset[str] = PrivateAttr(frozenset())

    @classmethod
    def is_secret(cls, field: str) -> bool:
        return cls.model_fields[field].annotation == SecretStr | None

    @classmethod
    def build(cls, given: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> Self:
        """Takes each option from `given`, else from its variable, else from `defaults`. None is not given."""
        for name in given.keys() - cls.model_fields.keys():
            raise ConfigurationError(f"There is no option {name!r}.{did_you_mean(name, cls.model_fields)}")
        values = dict(defaults or {})
        for name, field in cls.model_fields.items():
            value = os.environ.get(variable(name)) or None if given.get(name) is None else given[name]
            if isinstance(value, str) and get_origin(field.annotation) is tuple:
                value = tuple(item.strip() for item in value.split(",") if item.strip())
                if not value:
                    raise ConfigurationError(f"{flag(name)} ({variable(name)}): give at least one value.")
            if value is not None:
                values[name] = value
        try:
            built = cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            message = problem["msg"].removeprefix("Value error, ")
            if not problem["loc"]:
                raise ConfigurationError(message) from None
            name = str(problem["loc"][0])
            where = variable(name) if cls.is_secret(name) else f"{flag(name)} ({variable(name)})"
            raise ConfigurationError(f"{where}: {message}") from None
        built._given = frozenset(name for name, value in given.items() if value is not None)
        return built

    def refuse_given(self, fields: Iterable[str], when: str) -> None:
        """For options that mean nothing beside the others. A variable passes: it is often set for another command."""
        for name in sorted(self._given.intersection(fields)):
            raise ConfigurationError(f"{flag(name)} has no effect {when}.")


class Settings(Options):
    demo: bool = Field(False, description="Use the built-in emulator and its sample data, not Google.")
    app: str = Field(
        "",
        description="Default app: projects/*/locations/*/apps/*, its address in the console or, if the project is "
        f"known, its display name. Short names resolve under it. Without it, that of {CONFIG}.",
    )
    project: str = Field(
        "",
        title="ID",
        description="Project for Vertex AI Search and for an app's display name, if not that of --app; or "
        "projects/*/locations/* for one location.",
    )
    toolsets: tuple[str, ...] = Field(DEFAULT_TOOLSETS, description=f"Any of {', '.join(TOOLSETS)}; or all.")
    allow_write: bool = Field(False, description="Allow creating, updating and running.")
    allow_delete: bool = Field(False, description="Allow deleting, pruning, and overwriting on import.")
    allow_project: tuple[str, ...] = Field(
        (), description="Refuse other projects. Give each id and its number."
    )
    access_token: SecretStr | None = Field(
        None, description="A Google access token to use; Application Default Credentials are then not read."
    )
    quota_project: str = Field("", description="Project to bill quota to, sent as x-goog-user-project.")
    endpoint: str = Field("", description="Send every request to this base URL, such as an emulator's.")
    regional_hosts: bool = Field(
        False, description="Reach CX Agent Studio at ces.LOCATION.rep.googleapis.com."
    )
    max_result_chars: Annotated[int, Field(ge=0)] = Field(
        30_000, description="Shrink larger replies; 0 for no limit."
    )
    schemas: Literal["compact", "full"] = Field(
        "compact", description="How much of the output schemas to publish."
    )
    call_timeout: Annotated[float, Field(ge=0)] = Field(
        50, description="Seconds for one call; 0 for no limit."
    )
    read_quota: Annotated[int, Field(ge=0)] = Field(
        600,
        description="Upstream reads a minute, per project and location; 0 for no pacing of reads or writes.",
    )
    search_quota: Annotated[int, Field(ge=0)] = Field(
        5, description="Search evaluations that Google lets the project start a day; 0 for no check."
    )
    cache_ttl: Annotated[float, Field(ge=0)] = Field(
        900, description="Seconds to keep finished results; 0 for no cache."
    )
    file_root: DirectoryPath | None = Field(
        None, description="Folder that `path` arguments may read over stdio, beside the working directory."
    )

    _repository: Repository | None = PrivateAttr(None)
    _names_the_app: bool = PrivateAttr(True)

    def within(self, repository: Repository | None) -> Self:
        """The settings of a process that runs in that repository. Raises if `app` cannot be looked up."""
        placed = self.model_copy(update={"app": self.app or (repository.app if repository else "")})
        placed._repository, placed._names_the_app = repository, bool(self.app)
        if placed.app and not placed.app_locations:
            raise ConfigurationError(
                f"--app ({variable('app')}): {quoted(self.app)} is not a full name such as {names.APP.template}. "
                f"A display name needs --project, or a {CONFIG} here that has gcp_project_id."
            )
        return placed

    @property
    def repository(self) -> Repository | None:
        return self._repository

    @property
    def names_the_app(self) -> bool:
        """Whether someone gave `app`. If not, it may be the repository's."""
        return self._names_the_app and bool(self.app)

    @property
    def app_locations(self) -> list[str]:
        """Where the default app is, or may be."""
        if names.is_full(self.app):
            return [names.parent_of(self.app)]
        own = [self._repository.location] if self._repository and self._repository.location else []
        given = names.search_locations(self.project) if self.project else []
        if len(given) == 1 and names.location_of(given[0]) in names.APP_REGIONS:
            return given
        if not given or (own and names.project_of(own[0]) == names.project_of(given[0])):
            return own
        return [f"projects/{names.project_of(given[0])}/locations/{region}" for region in names.APP_REGIONS]

    @property
    def origin(self) -> str:
        """Where the API's data comes from, unless from Google."""
        if self.demo:
            return SAMPLE_NOTICE
        return self.endpoint and f"Read from {self.endpoint}, in place of Google's hosts."

    @field_validator("app")
    @classmethod
    def _is_an_app(cls, app: str) -> str:
        try:
            if (app := names.as_meant(app, names.APP)).startswith("projects/"):
                names.check(app, names.APP)
        except ArgumentError as error:
            raise ValueError(str(error)) from None
        return app

    @field_validator("project")
    @classmethod
    def _is_a_project(cls, project: str) -> str:
        try:
            if project := project.strip():
                names.search_locations(project)
        except ArgumentError as error:
            raise ValueError(str(error)) from None
        return project

    @field_validator("toolsets")
    @classmethod
    def _are_toolsets(cls, toolsets: tuple[str, ...]) -> tuple[str, ...]:
        for toolset in toolsets:
            if toolset not in (*TOOLSETS, "all"):
                raise ValueError(f"There is no toolset {toolset!r}.{did_you_mean(toolset, TOOLSETS)}")
        return tuple(toolset for toolset in TOOLSETS if toolset in toolsets or "all" in toolsets)

    @field_validator("endpoint")
    @classmethod
    def _keeps_tokens_private(cls, endpoint: str) -> str:
        if not endpoint:
            return endpoint
        url = urlsplit(endpoint)
        if (
            url.scheme not in ("http", "https")
            or not url.hostname
            or url.port == 0
            or re.search(r"[?#@\s]", endpoint)
        ):
            raise ValueError("Give a base URL such as https://host or http://127.0.0.1:8081.")
        if url.scheme == "http" and not is_loopback(url.hostname):
            raise ValueError("Plain http would expose the token, so it is for loopback only. Use https.")
        return endpoint.rstrip("/")

    @field_validator("access_token", "quota_project", mode="before")
    @classmethod
    def _fits_a_header(cls, value: object) -> object:
        if isinstance(value, str):
            value = value.strip()
            if not _HEADER_VALUE.fullmatch(value):
                raise ValueError("It must be one word of printable ASCII.")
        return value

    @field_validator("max_result_chars")
    @classmethod
    def _holds_a_verdict(cls, chars: int) -> int:
        if 0 < chars < MIN_RESULT_CHARS:
            raise ValueError(f"Use 0 for no limit, or at least {MIN_RESULT_CHARS}.")
        return chars

    @model_validator(mode="after")
    def _has_one_upstream(self) -> Self:
        if self.demo and self.endpoint:
            raise ValueError("--demo uses the built-in emulator, so it cannot go with --endpoint.")
        return self
