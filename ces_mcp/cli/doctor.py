"""`ces-mcp doctor`: the set-up, checked with the requests that the tools make."""

import asyncio
import sys
from contextlib import aclosing
from dataclasses import asdict, dataclass
from typing import Literal

import click

from ces_mcp import names
from ces_mcp.api import credentials
from ces_mcp.api.request import Request
from ces_mcp.assembly import build_dispatcher
from ces_mcp.cli.options import READING, json_flag, server_settings
from ces_mcp.errors import ApiError, CesMcpError, CredentialsError, RefusedError
from ces_mcp.jobs.search.job import search_apps
from ces_mcp.models.base import Json
from ces_mcp.registry.dispatch import Dispatcher
from ces_mcp.render.streams import print_json, say
from ces_mcp.repository import CONFIG
from ces_mcp.session import Caller
from ces_mcp.settings import SAMPLE_NOTICE, Settings
from ces_mcp.wording import printable, sentences

CheckStatus = Literal["ok", "warning", "failed", "skipped"]

# Google judges a request in this order, so a refusal at one check means that the earlier ones are sound.
CREDENTIALS, QUOTA, API, APP, EVALUATIONS, SEARCH = CHECKS = (
    "Credentials",
    "Quota project",
    "API enabled",
    "App visible",
    "Evaluations readable",
    "Vertex AI Search",
)
_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@dataclass(frozen=True)
class CheckResult:
    check: str
    status: CheckStatus
    detail: str = ""


@click.command()
@json_flag
@server_settings(*READING, "toolsets")
def doctor(settings: Settings, as_json: bool) -> None:
    """Check credentials, quota project, API, app, evaluations and search, and say how to mend each. Only reads.

    Without --app, it looks for apps of both kinds in --project.
    """
    reading = settings.model_copy(update={"toolsets": ("evaluations", "app")})
    search = "search" in settings.toolsets

    async def examine() -> list[CheckResult]:
        async with aclosing(build_dispatcher(reading)) as dispatcher:
            return await _Examination(dispatcher).run(search=search)

    if settings.demo:
        say(SAMPLE_NOTICE)
    results = asyncio.run(examine())
    healthy = all(result.status != "failed" for result in results)
    if as_json:
        print_json({"ok": healthy, "checks": [asdict(result) for result in results]})
    else:
        for result in results:
            status = click.style(f"{result.status:7}", fg=_COLOURS.get(result.status))
            first, *more = printable(result.detail).split("\n")
            click.echo(f"{status}  {result.check:20}  {first}".rstrip())
            for line in more:
                click.echo(f"{'':31}{line}")
    sys.exit(0 if healthy else 1)


class _Examination:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._settings = dispatcher.settings
        self._credentials = credentials.from_settings(self._settings)
        self._caller = Caller("cli", credentials=self._credentials)
        self._found = {check: CheckResult(check, "skipped") for check in CHECKS}

    async def run(self, *, search: bool) -> list[CheckResult]:
        if await self._find_credentials():
            of_the_app = next(map(names.project_of, self._settings.app_locations), "")
            if place := self._settings.project or of_the_app or self._credentials.quota_project:
                await self._examine(place, search=search)
            else:
                self._note(
                    APP, "failed", "Name one with --app projects/P/locations/L/apps/A, or give --project."
                )
        return list(self._found.values())

    async def _examine(self, place: str, *, search: bool) -> None:
        project = names.project_of(names.search_locations(place)[0])
        if app := await self._find_app(project):
            await self._read_evaluations(app)
        if not (search and self._found[QUOTA].status == "ok"):
            return
        # A project that has only search apps is sound without CX Agent Studio.
        only_search = not (app or self._settings.app)
        if await self._find_search_apps(place, required=only_search) and only_search:
            for check in (API, APP):
                if (found := self._found[check]).status == "failed":
                    self._note(check, "warning", f"{found.detail}\nVertex AI Search does not need this.")

    def _note(self, check: str, status: CheckStatus, detail: object) -> None:
        self._found[check] = CheckResult(check, status, str(detail))

    async def _call(self, tool: str, **arguments: object) -> Json:
        return (await self._dispatcher.call(tool, arguments, self._caller)).data

    async def _find_credentials(self) -> bool:
        try:
            await self._credentials.token()
        except CredentialsError as error:
            self._note(CREDENTIALS, "failed", error)
            return False
        source = "CES_MCP_ACCESS_TOKEN" if self._settings.access_token else "Application Default Credentials"
        self._note(CREDENTIALS, "ok", "None needed for sample data" if self._settings.demo else source)
        return True

    async def _find_app(self, project: str) -> str:
        try:
            apps = await self._apps(project)
        except CesMcpError as error:
            check = _blame(error)
            if isinstance(error, ApiError) and (check != API or error.http_status == 403):
                self._pass_those_before(check)
            self._note(check, "failed", error)
            return ""
        self._pass_those_before(APP)
        if not apps:
            self._note(
                APP, "failed", f"{project} has no app in {' or '.join(names.APP_REGIONS)}. Check the project."
            )
            return ""
        lines = [f"{app.get('name')} ({app.get('displayName', 'no display name')})" for app in apps]
        hint = [] if self._settings.app else ["Give one as --app. The checks below use the first."]
        if self._settings.app and not self._settings.names_the_app:
            hint = [f"From {CONFIG}."]
        self._note(APP, "ok", "\n".join([*lines, *hint]))
        return self._settings.app if names.is_full(self._settings.app) else str(apps[0].get("name"))

    async def _apps(self, project: str) -> list[Json]:
        if self._settings.app:
            return [await self._call("get_app", name=self._settings.app, fields="name,displayName")]
        apps, errors = list[Json](), []
        for location in names.APP_REGIONS:
            parent = f"projects/{project}/locations/{location}"
            try:
                page = await self._call("list_apps", parent=parent, pageSize=10, fields="name,displayName")
                apps += page.get("apps", [])
            except ApiError as error:
                # An organisation may forbid one location and use the other.
                errors.append(error)
        if errors and not apps:
            raise errors[0]
        return apps

    def _pass_those_before(self, check: str) -> None:
        earlier = CHECKS[: CHECKS.index(check)]
        if QUOTA in earlier:
            self._note(QUOTA, "ok", self._credentials.quota_project or "None set, and none asked for")
        if API in earlier:
            stand_in = "The built-in emulator" if self._settings.demo else self._settings.endpoint
            self._note(API, "ok", stand_in or "ces.googleapis.com")

    async def _read_evaluations(self, app: str) -> None:
        try:
            evaluations = await self._call("list_evaluations", parent=app, pageSize=1, fields="name")
            if not evaluations.get("evaluations"):
                self._note(EVALUATIONS, "ok", "The app has no evaluations yet")
                return
            await self._call("list_evaluation_runs", parent=app, pageSize=1)
            await self._call(
                "list_evaluation_results", parent=evaluations["evaluations"][0].get("name"), pageSize=1
            )
        except CesMcpError as error:
            self._note(EVALUATIONS, "failed", error)
        else:
            self._note(EVALUATIONS, "ok", "Evaluations, runs and results")

    async def _find_search_apps(self, place: str, *, required: bool) -> bool:
        session = self._dispatcher.begin(self._caller)
        try:
            found = await search_apps(session, parent=place)
            used = (
                location
                for location in found.locations
                for app in found.apps
                if names.is_under(app.name, location)
            )
            await session.api.send(
                Request.listing(names.SEARCH_EVALUATION, next(used, found.locations[0]), pageSize=1)
            )
        except CesMcpError as error:
            self._note(
                SEARCH, "failed" if required else "warning", f"{error}\nOnly the search toolset needs this."
            )
            return False
        lines = [sentences(f"{app.id} in {names.location_of(app.name)}.", app.reason) for app in found.apps]
        unread = session.api.journal.warnings
        self._note(
            SEARCH,
            "warning" if unread else "ok",
            "\n".join([*lines, *unread]) or "The project has no search app",
        )
        return bool(found.apps)


def _blame(error: CesMcpError) -> str:
    """Names the check that failed, given the error from reading the app."""
    if isinstance(error, CredentialsError | RefusedError):
        return CREDENTIALS if isinstance(error, CredentialsError) else APP
    if not isinstance(error, ApiError) or error.http_status not in (400, 401, 403, 404):
        return API
    return {"credentials": CREDENTIALS, "quota_project": QUOTA, "enabled_api": API, None: APP}[error.lacking]
