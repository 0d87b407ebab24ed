"""The app that a question is about if it names none: that of --app, or else the repository's."""

from ces_mcp import names
from ces_mcp.errors import ApiError, ArgumentError, CesMcpError, did_you_mean, quoted
from ces_mcp.repository import CONFIG, Repository
from ces_mcp.settings import Settings
from ces_mcp.sources.source import LiveApps
from ces_mcp.wording import some


class DefaultApp:
    """Many questions need no app, so why there is none is raised only once one is asked for."""

    def __init__(self, apps: LiveApps, settings: Settings) -> None:
        self._apps, self._settings = apps, settings
        self._name = settings.app if names.is_full(settings.app) else ""
        self._failure: CesMcpError | None = None
        self._news = ""
        self._take_from(settings.repository)

    def take(self) -> str:
        """Returns the full name, or nothing. The first time, it says where a name that nobody wrote came from."""
        if self._failure:
            raise self._failure
        if self._news:
            self._apps.journal.tell(self._news)
            self._news = ""
        return self._name

    async def enter(self, repository: Repository) -> None:
        """A folder's tests are for an app of their own repository, whichever the working directory is in."""
        self._take_from(repository)
        if self._settings.names_the_app and repository.location:
            self._settings = self._settings.within(repository)
            await self.look_up()

    def _take_from(self, repository: Repository | None) -> None:
        if repository and not self._settings.names_the_app:
            self._name, self._failure = repository.app, None if repository.app else repository.lacks_an_app
            self._news = f"Taking the app {repository.app} from {CONFIG}."

    async def look_up(self) -> None:
        """Finds an app that was given by its display name or its id."""
        if not (text := self._settings.app) or names.is_full(text):
            return
        locations = self._settings.app_locations
        key = f"the app {text} in {locations}"
        try:
            self._name = self._apps.memory.cached(key) or await self._find(text, locations)
        except CesMcpError as error:
            self._failure = error
            return
        self._apps.memory.remember(key, self._name, len(self._name))
        self._failure, self._news = None, f"The app {quoted(text)} is {self._name}."

    async def _find(self, text: str, locations: list[str]) -> str:
        found: list[str] = []
        known: list[str] = []
        refusals: list[ApiError] = []
        for location in locations:
            try:
                index = await self._apps[location].lookup.index(names.APP)
            except ApiError as error:
                # An organisation may forbid one location and use the other. Any other failure may hide a namesake.
                if error.http_status != 403:
                    raise
                refusals.append(error)
                continue
            found += (index.name(names.APP, id_) for id_ in index.matches(names.APP, text))
            known += index.labels(names.APP)
        if len(found) == 1:
            return found[0]
        if found:
            raise ArgumentError(
                f"--app: {len(found)} apps are named {quoted(text)}. Give one: {some(found)}."
            )
        if refusals:
            raise refusals[0]
        others = f" There {'is' if len(known) == 1 else 'are'} {some([quoted(each, 60) for each in known])}."
        raise ArgumentError(
            f"--app: no app in {' or '.join(locations)} has the id or display name {quoted(text)}."
            + (did_you_mean(text, known) or (others if known else ""))
        )
