"""Comparing a folder with an app, and making the app hold what the folder does."""

from collections.abc import Iterable
from functools import partial
from typing import get_args

import anyio
from anyio.to_thread import run_sync

from ces_mcp import names
from ces_mcp.analysis.edits.definitions import definition_edits
from ces_mcp.api.request import Request
from ces_mcp.domain.definitions.bodies import MODELS
from ces_mcp.domain.definitions.naming import display_name, portable
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import ApiError, CesMcpError, UpstreamError
from ces_mcp.jobs.suite.answers import SuiteDiff, SuitePush, WriteStatus
from ces_mcp.jobs.suite.checks import problems_of
from ces_mcp.jobs.suite.plan import Plan, Write
from ces_mcp.jobs.suite.pruning import prunable, used_by
from ces_mcp.jobs.suite.remote import (
    AppSide,
    add_authors,
    declared_in,
    read_definitions,
    read_schedules,
    remember,
)
from ces_mcp.jobs.suite.sides import Sides, are_alike
from ces_mcp.models.base import Json
from ces_mcp.names import Kind
from ces_mcp.session import Session
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.definitions import Key
from ces_mcp.sources.folder.problems import refuse_errors
from ces_mcp.sources.pool import for_each
from ces_mcp.wording import counted, sentences
from ces_mcp.writes.bodies import update_request

READ_BACK_SECONDS = 10
"""Under a time limit, no write begins with less than this left."""


class Push:
    def __init__(self, session: Session, sides: Sides, remote: AppSide, plan: Plan, diff: SuiteDiff) -> None:
        self.diff, self.suite = diff, sides.suite
        self._session, self._sides, self._remote = session, sides, remote
        self._changes = dict(zip(plan.writes, diff.changes, strict=True))
        self._stored: dict[Key, Json] = {}
        """Google's reply to each write."""
        self._verified = True
        self._reserve = min(READ_BACK_SECONDS, session.journal.clock.seconds / 4)

    @classmethod
    async def plan(
        cls,
        session: Session,
        suite: Suite,
        *,
        prune: bool = False,
        force: bool = False,
        if_invalid: str = "nothing was pushed",
    ) -> "Push":
        source = session.sources.live()
        remote = await AppSide.read(source, suite)
        declared = await declared_in(source, remote)
        # A large suite takes seconds, in which a server must go on answering.
        problems = await run_sync(problems_of, suite, remote.index, declared, remote.novelties(suite))
        refuse_errors(problems, if_invalid)
        sides = await remote.beside(session, suite)
        pruned = await run_sync(prunable, sides) if prune else []
        runs = await _scheduled(session, remote.index, force=force) if pruned else {}
        planning = partial(Plan, sides, pruned, runs, force=force)
        plan = await run_sync(planning)
        if plan.of_unknown_author:
            await add_authors(source, sides, plan.of_unknown_author)
            plan = await run_sync(planning)
        return cls(session, sides, remote, plan, SuiteDiff.planned(plan, sides, problems))

    @property
    def index(self) -> AppIndex:
        """The app's names, with those of what the push will create."""
        return self._remote.index

    @property
    def tags(self) -> set[str]:
        """The tags that evaluations will have once it has run."""
        return {tag for body in self._afterwards(names.EVALUATION).values() for tag in body.get("tags", ())}

    def members(self, dataset: str) -> list[str]:
        """The evaluations that a dataset, named in any way, will hold once it has run."""
        name = display_name(self.index, names.DATASET, self.index.find(names.DATASET, dataset))
        return list(self._afterwards(names.DATASET)[name].get("evaluations") or ())

    def _afterwards(self, kind: Kind) -> dict[str, Json]:
        """The bodies that the app will hold once the push has run, by display name."""
        bodies = {each.get("displayName", ""): each for each in self._remote.held[kind]}
        return bodies | {w.display_name: w.wanted or {} for w in self._changes if w.kind is kind}

    async def run(self) -> None:
        await self._write_in_stages()
        written = {
            w.key: self._stored.get(w.key)
            for w, change in self._changes.items()
            if change.status != "pending"
        }
        if self._changes:
            self._sides = Sides(self._sides.checkout, self._remote.held, self._remote.index)
        await remember(self._session, self._sides, pushed=written)

    async def overwritten(self) -> set[str]:
        """The ids of the evaluations that the app no longer holds as they were pushed, with their expectations."""
        pushed = self._sides
        now = await (await AppSide.read(self._session.sources.live(), self.suite)).beside(
            self._session, self.suite
        )
        changed = {
            key for key, body in pushed.in_app.items() if not are_alike(key, body, now.in_app.get(key))
        }
        return {
            names.id_of(pushed.held[key]["name"])
            for key, body in pushed.in_folder.items()
            if key[0] is names.EVALUATION and changed & {key, *used_by(body)}
        }

    async def _write_in_stages(self) -> None:
        """A stage begins only when all before it is done: it may refer to that, or delete what that used."""
        for change in self._changes.values():
            change.status = "pending"
        stages = [(kind, False) for kind in MODELS] + [(kind, True) for kind in reversed(MODELS)]
        for kind, deletes in stages:
            writes = [w for w in self._changes if w.kind is kind and (w.action == "delete") == deletes]
            if deletes and self._count("differs"):
                return
            if writes and not await self._stage(kind, writes):
                return

    async def _stage(self, kind: Kind, writes: list[Write]) -> bool:
        """Returns whether the next stage may begin."""
        begun: list[Write] = []

        async def make(write: Write) -> None:
            if self._session.journal.clock.remaining > self._reserve:
                begun.append(write)
                try:
                    self._stored[write.key] = await self._session.api.send_within_quota(self._request(write))
                except CesMcpError as error:
                    self._changes[write].status, self._changes[write].error = "failed", _explained(error)
                    raise
                self._changes[write].status = "done"
                await self._session.journal.progress(self._count("done"), len(self._changes), "Pushing")

        with anyio.move_on_after(self._session.journal.clock.remaining - self._reserve / 2):
            await for_each(writes, make)
        if not begun:
            return False
        try:
            self._read_back(kind, begun, await read_definitions(self._session.sources.live(), kind))
        except CesMcpError as error:
            self._session.journal.warn_unread("back what was written, so it is not verified", error)
            self._verified = False
            return False
        return all(self._changes[write].status in ("done", "differs") for write in writes)

    def _request(self, write: Write) -> Request:
        index, kind = self._remote.index, write.kind
        if not write.held:
            return Request(kind.service, "POST", index.app, f"/{kind.collection}", body=write.body(index))
        if write.action == "delete":
            return Request(kind.service, "DELETE", write.held["name"], query={"etag": write.held.get("etag")})
        return update_request(kind, MODELS[kind], write.held, write.body(index))

    def _read_back(self, kind: Kind, begun: list[Write], resources: list[Json]) -> None:
        """This also settles each write whose reply was lost."""
        self._remote.held[kind] = resources
        self._remote.index.add(kind, resources)
        held = {resource.get("displayName"): resource for resource in resources}
        for write in begun:
            change, now = self._changes[write], held.get(write.display_name)
            edits = []
            if now and write.wanted:
                edits = definition_edits(portable(MODELS[kind], now, self._remote.index), write.wanted, kind)
            if bool(now) == bool(write.wanted) and not edits:
                change.status, change.error = "done", ""
            elif change.status == "done":
                change.status, change.edits = "differs", edits
                change.error = "Google accepted the write, but what it holds is not what was sent."

    def _count(self, status: WriteStatus) -> int:
        return sum(change.status == status for change in self._changes.values())

    def evaluations(self) -> list[str]:
        return self._held_of(self.suite.definitions)

    def left_out(self) -> list[str]:
        """The full names of the folder's simulations that were not included, and that the app has."""
        return self._held_of(self.suite.left_out)

    def _held_of(self, keys: Iterable[Key]) -> list[str]:
        held = {each.get("displayName"): each["name"] for each in self._remote.held[names.EVALUATION]}
        return [held[name] for kind, name in keys if kind is names.EVALUATION and name in held]

    @property
    def is_finished(self) -> bool:
        return self._verified and self._count("done") == len(self._changes)

    def answer(self) -> SuitePush:
        diff, (failed, differs, pending, done) = self.diff, map(self._count, get_args(WriteStatus))
        if self.is_finished:
            made = f"Created {diff.creates}, updated {diff.updates} and deleted {diff.deletes}"
            headline = sentences(f"{made}; {diff.unchanged} unchanged.", diff.left) if done else diff.headline
        else:
            headline = sentences(
                f"{done} of {counted(len(diff.changes), 'write')} done.",
                f"{failed} failed." if failed else "",
                f"{differs} did not read back as written." if differs else "",
                f"{pending} not made yet." if pending else "",
                "Push again to finish." if failed or pending or not self._verified else "",
                diff.left,
            )
        changes = sorted(diff.changes, key=lambda change: get_args(WriteStatus).index(change.status))
        outcome = diff.model_copy(update={"headline": headline, "changes": changes})
        complete = self.is_finished and not diff.conflicts
        return SuitePush(**dict(outcome), complete=complete, done=done, evaluations=self.evaluations())


async def _scheduled(session: Session, index: AppIndex, *, force: bool) -> dict[Key, str]:
    try:
        return await read_schedules(session.sources.live(), index)
    except UpstreamError as error:
        if force and isinstance(error, ApiError) and error.http_status == 403:
            session.journal.warn_unread("the app's schedules, so one may run what is pruned", error)
            return {}
        error.args = (
            f"Nothing is pruned, since the app's schedules cannot be read, and one may run what would go. {error} "
            "If you may not read them and know of none, give --force.",
        )
        raise


def _explained(error: CesMcpError) -> str:
    is_conflict = isinstance(error, ApiError) and error.http_status == 409
    return sentences(
        "Someone changed the app during the push: diff it again." if is_conflict else "", str(error)
    )
