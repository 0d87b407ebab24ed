import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ces_mcp.emulator import Emulator
from tests.support.google_clients import serving
from tests.support.processes import isolated_environment
from tests.support.samples import APP
from tests.support.suites import PIPELINE, calls, golden, says, user, write

pytestmark = pytest.mark.browser

INSTALLED_BY_CI = Path(__file__).parents[2] / ".cache" / "actionlint" / "bin"
MANUAL = Path(__file__).parents[2] / "docs" / "gate.md"
FROM_A_FORK = (
    "${{ github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository }}"
)
MARKER = "<!-- ces-mcp gate -->"


def documented_workflow():
    return re.search(r"```yaml\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]


def lint(workflow):
    found = shutil.which("actionlint") or shutil.which("actionlint", path=INSTALLED_BY_CI)
    actionlint = os.environ.get("ACTIONLINT") or found
    assert actionlint, "Install actionlint, or set ACTIONLINT to its path."
    # GitHub has this key, and actionlint 1.7.12 does not.
    queue = 'unexpected key "queue" for "concurrency" section'
    return subprocess.run([actionlint, "-ignore", queue, "-"], input=workflow, capture_output=True, text=True)


def test_the_documented_workflow_is_valid():
    done = lint(documented_workflow())
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_the_job_is_never_skipped_and_never_cancelled_by_another():
    job = yaml.safe_load(documented_workflow())["jobs"]["gate"]
    assert ("if" in job, job["concurrency"]) == (False, {"group": "ces-my-app", "queue": "max"})


def test_the_inputs_of_the_sign_in_are_checked_too():
    assert "service_acount" in lint(documented_workflow().replace("service_account", "service_acount")).stdout


class Actions:
    """Runs the workflow's shell steps as GitHub would, with a dictionary as its cache."""

    def __init__(self, folder, endpoint):
        self.folder, self.endpoint, self.cache, self.runs = folder, endpoint, {}, 0
        gh = f'#!/bin/sh\nexec "{sys.executable}" "{Path(__file__).with_name("fake_gh.py")}" "$@"\n'
        write(folder, {"bin/gh": gh})
        (folder / "bin/gh").chmod(0o755)
        # A person's comment may quote ours, another bot's is not ours, and ours will be on the second page.
        others = [("User", f"{MARKER} Why?"), *[("Bot", "Coverage went up.")] * 30]
        comments = [
            {"id": n, "user": {"type": kind}, "body": body} for n, (kind, body) in enumerate(others, 1)
        ]
        write(folder, {"comments.json": comments})
        self._others = comments

    @property
    def comments(self):
        comments = json.loads((self.folder / "comments.json").read_text())
        assert comments[: len(self._others)] == self._others
        return [comment["body"] for comment in comments[len(self._others) :]]

    def run(self, event, evaluations):
        """Returns whether the job succeeded."""
        self.runs += 1
        files = {
            f"evaluations/evaluations/{e['displayName']}/{e['displayName']}.json": e for e in evaluations
        }
        self.checkout, succeeded = write(self.folder / f"run{self.runs}", files), True
        for step in yaml.safe_load(self._expanded(event))["jobs"]["gate"]["steps"]:
            conditions = {
                None: succeeded,
                FROM_A_FORK: succeeded and event == "fork",
                "${{ !cancelled() }}": True,
                "${{ success() && github.event_name == 'push' }}": succeeded and event == "push",
            }
            if conditions[step.get("if")]:
                succeeded &= self._step(step)
        return succeeded

    def _expanded(self, event):
        values = {
            "github.run_id": str(self.runs),
            "github.run_attempt": "1",
            "github.token": "token",
            "github.event.pull_request.number": "''" if event == "push" else "'7'",
        }
        return re.sub(r"\$\{\{ (\S+) }}", lambda found: values.get(found[1], found[0]), documented_workflow())

    def _step(self, step):
        action, inputs = step.get("uses", "").partition("@")[0], step.get("with")
        if action == "actions/cache/save":
            assert inputs["key"] not in self.cache
            self.cache[inputs["key"]] = (self.checkout / inputs["path"]).read_bytes()
        elif action == "actions/cache/restore":
            saved = [content for key, content in self.cache.items() if key.startswith(inputs["restore-keys"])]
            write(self.checkout, {inputs["path"]: saved[-1]} if saved else {})
        elif "run" in step and not step["run"].startswith("pip install"):
            variables = isolated_environment(self.folder) | self._variables() | step.get("env", {})
            done = subprocess.run(["bash", "-e", "-c", step["run"]], cwd=self.checkout, env=variables)
            assert done.returncode == 0 or step["name"] != "Comment"
            return done.returncode == 0
        return True

    def _variables(self):
        return {
            "PATH": os.pathsep.join(
                [str(self.folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
            ),
            "COMMENTS": str(self.folder / "comments.json"),
            "CES_MCP_APP": APP,
            "CES_MCP_ENDPOINT": self.endpoint,
            "CES_MCP_ACCESS_TOKEN": "test-token",
            "CES_MCP_READ_QUOTA": "0",
            "GITHUB_ACTIONS": "true",
            "GITHUB_REPOSITORY": "shop/agent",
            "GITHUB_RUN_ID": str(self.runs),
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_STEP_SUMMARY": str(self.checkout / "summary.md"),
        }


def app_for_ci():
    """The workflow signs in as a service account."""
    emulator = Emulator(sample=False, run_seconds=0)
    emulator.state.caller = PIPELINE
    return emulator


def suite(tool="check_stock", **args):
    hello = golden(
        "Hello", [user("Hello"), says("Hello! I can help with orders, returns, products and billing.")]
    )
    return [hello, golden("Jacket", [user("Do you have the trail jacket in medium?"), calls(tool, **args)])]


def test_a_repository_lives_with_the_workflow(tmp_path):
    good, broken, loosened, invalid = suite(size="medium"), suite(size="M"), suite(), suite("check_stok")
    with serving(app_for_ci()) as endpoint:
        actions = Actions(tmp_path, endpoint)
        assert actions.run("push", good)
        assert "There is no baseline" in (actions.checkout / "summary.md").read_text()
        assert {path.name for path in (actions.checkout / "reports").iterdir()} == {
            "comment.md",
            "junit.xml",
            "report.html",
        }
        first = dict(actions.cache)
        assert (len(first), actions.comments) == (1, [])

        for evaluations, succeeds, said in [
            (broken, False, ("## Failed", "1 evaluation regressed", "expected 'M', got 'medium'")),
            (invalid, False, ("## No verdict",)),
            (loosened, True, ("## Passed", "| Jacket | Loosened. | turn 1, step 2")),
            (good[:1], True, ("## Passed", "1 evaluation of the baseline: Jacket.")),
        ]:
            assert actions.run("pull_request", evaluations) is succeeds
            (comment,) = actions.comments
            assert all(part in comment for part in (*said, f"actions/runs/{actions.runs}\n")), comment

        assert not actions.run("push", broken)
        assert actions.cache == first
        assert actions.run("push", good)
        assert len(actions.cache) == 2
        assert "edited" not in (actions.checkout / "summary.md").read_text()


def test_the_first_day_with_a_known_failure_and_a_request_from_a_fork(tmp_path):
    hello, jacket = suite(size="M")
    known = [hello, jacket | {"tags": ["known-failure"]}]
    emulator = app_for_ci()
    with serving(emulator) as endpoint:
        actions = Actions(tmp_path, endpoint)
        assert not actions.run("fork", [hello])
        assert not emulator.requests
        assert actions.run("pull_request", known)
        assert "Excused as known to fail: Jacket." in actions.comments[0]
        assert actions.run("push", known)
        assert len(actions.cache) == 1
        assert not actions.run("pull_request", [hello, jacket])
