"""Two people, a console and a pipeline on one app, in a random order and never with --force.

A test's edits are its tags, and editing only ever adds one. So an edit has disappeared if a copy that had its tag
no longer does. Deleting is an edit too, by which its author gives up the tags that they could see.
"""

import json
import shutil
from collections import Counter
from random import Random

import pytest
import yaml

from ces_mcp.emulator import Emulator
from ces_mcp.errors import ArgumentError
from ces_mcp.jobs.suite.job import suite_diff, suite_pull, suite_push
from tests.support.clients import connect
from tests.support.suites import PIPELINE, commit, golden, held, session_for, write

DATASET = "evaluationDatasets/All/All.yaml"


def files_in(folder):
    """Each test's file and body, by its name."""
    read = {path: yaml.safe_load(path.read_text()) for path in folder.glob("evaluations/*/*.yaml")}
    return {body["displayName"]: (path, body) for path, body in read.items()}


def tags_in(folder):
    return {name: set(body["tags"]) for name, (_, body) in files_in(folder).items()}


def members_in(folder):
    return set(yaml.safe_load((folder / DATASET).read_text()).get("evaluations", ()))


class Team:
    def __init__(self, seed, root, console):
        self.random, self.root, self.console = Random(seed), root, console
        self.app = console.app
        self.people = [root / "first", root / "second"]
        self.main = root / "main"
        self.edits, self.seen = 0, Counter()
        self.given_up, self.listed, self.delisted = set(), set(), set()
        self.committed = {folder: {} for folder in self.people}

    def new_edit(self):
        self.edits += 1
        return f"e{self.edits}"

    def in_app(self):
        return {name: set(each["tags"]) for name, each in held(self.app).items()}

    def members(self):
        listed = held(self.app, "evaluationDatasets")["All"].get("evaluations", ())
        return {self.app.get(name)["displayName"] for name in listed}

    async def begin(self):
        for _ in range(3):
            await self.create_in_the_console()
        await self.console.call("create_evaluation_dataset", evaluationDataset={"displayName": "All"})
        for folder in self.people:
            async with session_for(self.app) as session:
                await suite_pull(session, folder)

    def person(self):
        return self.random.choice(self.people)

    async def edit_a_file(self):
        if files := files_in(self.person()):
            path, body = files[self.random.choice(sorted(files))]
            path.write_text(yaml.safe_dump(body | {"tags": [*body["tags"], self.new_edit()]}))

    async def add_a_file(self):
        name = self.new_edit()
        write(self.person(), {f"evaluations/{name}/{name}.yaml": json.dumps(golden(name, tags=[name]))})

    async def delete_a_file(self):
        folder = self.person()
        if len(files := files_in(folder)) > 2:
            name = self.random.choice(sorted(files))
            self.given_up |= set(files[name][1]["tags"])
            shutil.rmtree(files[name][0].parent)
            self.delisted |= {name} & members_in(folder)
            self.list_in(folder, members_in(folder) - {name})

    def list_in(self, folder, members):
        (folder / DATASET).write_text(yaml.safe_dump({"displayName": "All", "evaluations": sorted(members)}))

    async def list_in_a_file(self):
        folder = self.person()
        self.list_in(folder, members_in(folder) | {self.random.choice(sorted(files_in(folder)))})

    async def edit_in_the_console(self):
        name = self.random.choice(sorted(held(self.app)))
        tags = [*held(self.app)[name]["tags"], self.new_edit()]
        await self.console.call("update_evaluation", evaluation={"name": name, "tags": tags})

    async def create_in_the_console(self):
        name = self.new_edit()
        await self.console.call("create_evaluation", evaluation=golden(name, tags=[name]))

    async def delete_in_the_console(self):
        if len(held(self.app)) > 2:
            name = self.random.choice(sorted(held(self.app)))
            self.given_up |= self.in_app()[name]
            self.delisted |= {name} & self.members()
            await self.console.call("delete_evaluation", name=name, force=True)

    async def list_in_the_console(self):
        members = self.members() | {self.random.choice(sorted(held(self.app)))}
        await self.console.call(
            "update_evaluation_dataset", evaluationDataset={"name": "All", "evaluations": sorted(members)}
        )

    async def pull(self):
        folder = self.person()
        before, members = tags_in(folder), members_in(folder)
        async with session_for(self.app) as session:
            pulled = await suite_pull(session, folder)
        self.seen.update(pulled=len(pulled.updated), conflicts=len(pulled.conflicts))
        after = tags_in(folder)
        for name, tags in before.items():
            assert tags - after[name] <= self.given_up | self.committed[folder].get(name, set())
        assert members - members_in(folder) <= self.delisted | self.listed

    async def push(self, folder=None, *, is_pipeline=False):
        folder, before, members = folder or self.person(), self.in_app(), self.members()
        by_pipeline = {name for name, each in held(self.app).items() if each["lastUpdatedBy"] == PIPELINE}
        dataset_by_pipeline = held(self.app, "evaluationDatasets")["All"]["lastUpdatedBy"] == PIPELINE
        self.app.state.caller = PIPELINE if is_pipeline else f"{folder.name}@example.com"
        try:
            async with session_for(self.app) as session:
                pushed = await suite_push(session, folder, prune=self.random.random() < 0.5)
                assert all(change.status == "done" for change in pushed.changes)
                assert (await suite_diff(session, folder)).changes == []
        except ArgumentError as error:
            # A dataset's file can list a test that the folder has no file for.
            assert "The folder has" in str(error)
            return
        finally:
            self.app.state.caller = "console@example.com"
        self.seen.update(
            pushed=pushed.updates,
            pruned=pushed.deletes,
            conflicts=len(pushed.conflicts),
            kept=len(pushed.kept),
        )
        after = self.in_app()
        for name, tags in before.items():
            # What a pipeline wrote came from a commit, which git keeps.
            in_git = tags if name in by_pipeline else set()
            assert tags - after.get(name, set()) <= self.given_up | in_git
            self.given_up |= tags - after.get(name, set())
        assert dataset_by_pipeline or members - self.members() <= self.delisted
        self.listed |= members - self.members()

    async def run_the_pipeline(self):
        folder = self.person()
        shutil.rmtree(self.main, ignore_errors=True)
        shutil.copytree(folder, self.main, ignore=shutil.ignore_patterns(".*"))
        await self.push(self.main, is_pipeline=True)

    async def clone_afresh(self):
        folder = self.person()
        commit(folder)
        shutil.rmtree(folder / ".ces-mcp", ignore_errors=True)
        self.committed[folder] = tags_in(folder)
        self.listed |= members_in(folder)


EVENTS = {
    Team.edit_a_file: 5,
    Team.add_a_file: 1,
    Team.delete_a_file: 1,
    Team.list_in_a_file: 1,
    Team.edit_in_the_console: 2,
    Team.create_in_the_console: 1,
    Team.delete_in_the_console: 0.5,
    Team.list_in_the_console: 1,
    Team.pull: 6,
    Team.push: 6,
    Team.run_the_pipeline: 2,
    Team.clone_afresh: 0.5,
}


async def play(seed, root):
    app = Emulator(sample=False)
    async with connect(app) as console:
        console.app = app
        team = Team(seed, root, console)
        await team.begin()
        for event in team.random.choices(list(EVENTS), list(EVENTS.values()), k=70):
            await event(team)
    return team.seen


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
async def test_no_edit_disappears_without_force(seed, tmp_path):
    seen = await play(seed, tmp_path)
    assert all(seen[outcome] for outcome in ("pulled", "pushed", "kept", "conflicts"))
