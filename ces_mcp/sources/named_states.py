"""From a version, `draft` or `deployment:NAME` to that state of the app, where a run's name is taken too."""

import os
from contextlib import suppress
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.edits.diff import diff
from ces_mcp.api.replies import parse
from ces_mcp.domain.runs.run import Run
from ces_mcp.domain.states.state import State, Version
from ces_mcp.errors import ApiError, ArgumentError, did_you_mean, quoted
from ces_mcp.models import ces_app
from ces_mcp.sources.opening import Sources
from ces_mcp.sources.resolver import LATEST, is_latest
from ces_mcp.sources.source import Source
from ces_mcp.sources.workspace import RunName
from ces_mcp.wording import MAX_LABEL, clip, listing

DRAFT, DEPLOYMENT = "draft", "deployment:"
KINDS = names.RUN, names.VERSION, names.DEPLOYMENT


class NamedState(NamedTuple):
    source: Source
    title: str
    version: Version | None = None
    """None for the draft."""

    @property
    def version_name(self) -> str:
        return f"{self.source.app}/versions/{self.version.id}" if self.version else ""

    async def contents(self) -> State:
        states = self.source.states
        return await (states.version(self.version.id) if self.version else states.draft())

    async def equals(self, other: "NamedState") -> bool:
        """Whether they are surely the same. Two versions never are."""
        if self.source is not other.source or bool(self.version) == bool(other.version):
            return self.source is other.source and self.version_name == other.version_name
        ours, theirs = [await self.source.reader.if_readable(each.contents()) for each in (self, other)]
        return bool(ours and theirs and not diff(ours, theirs))

    async def was_run_by(self, run: Run) -> bool:
        """Whether the app was surely so in that run."""
        if self.version and self.version.id == run.version_id:
            return True
        reader = self.source.reader
        contents = await reader.if_readable(self.contents())
        return bool(contents and await reader.if_readable(self.source.states.is_seen_by(run, contents)))


def place_beside(sources: Sources, *given: RunName) -> None:
    """Makes short names resolve beside the first full one."""
    texts = (text.strip().removeprefix(DEPLOYMENT) for text in given if isinstance(text, str))
    sources.resolver.take_context((text, KINDS) for text in texts)


async def state_or_run(sources: Sources, given: RunName, *, runs_win: bool = True) -> NamedState | RunName:
    """A name that fits both a run and a version means the run if `runs_win`, and is otherwise refused."""
    text = os.fspath(given).strip()
    if isinstance(given, str) and text.casefold() == DRAFT:
        return NamedState(sources.live(), DRAFT)
    if isinstance(given, str) and text.casefold().startswith(DEPLOYMENT):
        if not text[len(DEPLOYMENT) :].strip():
            raise ArgumentError(f"Give a deployment's id or display name after `{DEPLOYMENT}`.")
        return await _served_by(
            sources, await sources.resolver.resolve(text[len(DEPLOYMENT) :], names.DEPLOYMENT)
        )
    if sources.workspace.snapshot_path(given) or is_latest(text):
        return given
    if not names.is_full(name := names.as_meant(text, *KINDS)):
        name = await _full_name(sources, name, runs_win)
    kind = names.check(name := await sources.resolver.resolve(name, *KINDS), *KINDS)
    if kind is names.RUN:
        return name
    return await (_served_by if kind is names.DEPLOYMENT else _saved)(sources, name)


async def _saved(sources: Sources, name: str) -> NamedState:
    source = sources.live(names.parent_of(name))
    if names.id_of(name) == names.WILDCARD:
        return NamedState(source, DRAFT)
    version = Version.of(
        await source.get(names.VERSION, name, "name,displayName,createTime") | {"name": name}
    )
    source.changelog.version_times[version.id] = version.create_time
    return NamedState(source, version.display_name or version.id, version)


async def _served_by(sources: Sources, name: str) -> NamedState:
    source = sources.live(names.parent_of(name))
    fields = "displayName,appVersion,experimentConfig,modelSettings"
    deployment = parse(ces_app.Deployment, await source.get(names.DEPLOYMENT, name, fields))
    label = clip(deployment.display_name or names.id_of(name), MAX_LABEL)
    release = deployment.experiment_config and deployment.experiment_config.version_release
    shares = release.traffic_allocations if release and release.state == "RUNNING" else ()
    served = [each.app_version for each in shares if each.traffic_percentage] or [deployment.app_version]
    ids = sorted(set(filter(None, map(names.id_of, served))))
    if len(ids) != 1:
        serves = f"splits its traffic between {listing(ids)}" if ids else "names no version"
        raise ArgumentError(f"The deployment {quoted(label)} {serves}. Give a version in its place.")
    if deployment.model_settings:
        source.journal.warn(
            f"The deployment {quoted(label)} has model settings of its own, which no run uses."
        )
    state = await _saved(sources, f"{source.app}/versions/{ids[0]}")
    return state._replace(title=f"{label} ({state.title})")


async def _full_name(sources: Sources, text: str, runs_win: bool) -> str:
    """Of the one run or version that a short name means."""
    resolver, found = sources.resolver, []
    if not resolver.app or text == f"{names.VERSION.collection}/{LATEST}":
        return await resolver.resolve(text, names.VERSION if resolver.app else names.RUN)
    source, of_runs = sources.live(), None
    if not text.startswith(f"{names.VERSION.collection}/"):
        try:
            found.append(await resolver.resolve(text, names.RUN))
        except ArgumentError as error:
            of_runs = error
            if not runs_win and (await source.lookup.index(names.RUN)).matches(names.RUN, text):
                raise
    if not (found and runs_win):
        found += await _versions_called(source, text)
    if len(found) > 1:
        raise ArgumentError(
            f"{quoted(text)} names both a version and a run. Give one of these:\n" + "\n".join(found)
        )
    if found:
        return found[0]
    index = await source.lookup.index(names.RUN)
    if of_runs and index.matches(names.RUN, text):
        raise of_runs
    await source.reader.if_readable(source.lookup.index(names.DEPLOYMENT))
    served = [DEPLOYMENT + each for each in index.labels(names.DEPLOYMENT)]
    known = [DRAFT, *index.labels(names.VERSION), *index.labels(names.RUN), *served]
    nearest = did_you_mean(DEPLOYMENT + text if index.matches(names.DEPLOYMENT, text) else text, known)
    raise ArgumentError(
        f"No run or version of {source.app} has the id or display name {quoted(text)}.{nearest}"
    )


async def _versions_called(source: Source, text: str) -> list[str]:
    index = await source.lookup.index(names.VERSION)
    if index.matches(names.VERSION, text):
        return [index.find(names.VERSION, text)]
    # A version that was made for a run may be missing from the list.
    if names.is_id(id_ := text.removeprefix(f"{names.VERSION.collection}/")) and " " not in id_:
        with suppress(ApiError):
            await source.get(names.VERSION, name := f"{source.app}/versions/{id_}", "name")
            return [name]
    return []
