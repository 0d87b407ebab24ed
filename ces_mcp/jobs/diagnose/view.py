"""A diagnosis, for the terminal."""

import shlex

from rich.console import Group, RenderableType
from rich.text import Text

from ces_mcp.jobs.diagnose.answer import Diagnosis, NextStep
from ces_mcp.jobs.diagnose.problem import Problem, Suspect
from ces_mcp.jobs.explain.view import sides
from ces_mcp.render.terminal import (
    Blocks,
    TableCell,
    facts,
    gaps,
    joined,
    lines,
    on_turn,
    plain,
    section,
    to_the_minute,
    unbroken,
)
from ces_mcp.wording import counted, sentences, some, titled

MOST_PROBLEMS = 30
_STATUSES = {"new": "red", "ongoing": "yellow", "flaky": "magenta"}
_FIXES = {"agent": "The agent", "test": "The test", "platform": "The platform", "unclear": "Unclear"}
_COMMANDS = {
    "explain_evaluation_result": "explain",
    "accept_evaluation_result": "accept --dry-run",
    "wait_for_evaluation_run": "gate",
}


def diagnose(found: Diagnosis) -> RenderableType:
    """The commands that it suggests read from the same place: the snapshot, or the demo."""
    hidden = {"problems": len(found.problems) - MOST_PROBLEMS} if len(found.problems) > MOST_PROBLEMS else {}
    oddities = (
        f"{joined(', ', each.subject, on_turn(each.turn))}: {each.detail}" for each in found.looks_wrong
    )
    # The other steps need the app.
    offered = [NextStep.explain(found.problems)] if found.snapshot and found.problems else found.next
    steps = (
        (
            step.why,
            _command(step, found.snapshot, found.baseline.name if found.baseline else "")
            + (" --demo" if found.is_sample else ""),
        )
        for step in offered
    )
    return Group(
        plain(found.headline, "bold"),
        *([plain(found.since_then)] if found.since_then else []),
        *(block for problem in found.problems[:MOST_PROBLEMS] for block in _problem(problem)),
        *section("Passed, but looks wrong", lines(oddities)),
        *section("Fixed", lines([some(found.fixed, 20)] if found.fixed else [])),
        *section(plain("Warnings", "bold yellow"), lines(found.warnings)),
        *gaps(found.lacking, found.left_out | hidden),
        *section("Next", (block for why, line in steps for block in (plain(why), unbroken(line)))),
    )


def _problem(problem: Problem) -> Blocks:
    example = problem.example
    status = plain(problem.status.upper(), f"bold {_STATUSES[problem.status]}")
    since = f"since {problem.since}" if problem.since else ""
    heading = joined("  ", status, plain(titled(problem.cause), "bold"), problem.subject, plain(since, "dim"))
    both_sides = example.expected is not None and example.observed is not None
    details = facts(
        (
            "In",
            joined(
                ", ",
                some(problem.evaluations),
                on_turn(example.turn) if len(problem.evaluations) == 1 else "",
            ),
        ),
        ("User", example.user_input),
        *sides(example.expected, example.observed),
        ("Reason", "" if both_sides else example.reason),
        ("Tool", plain(example.tool_error, "red")),
        ("Fix", f"{_FIXES[problem.fix]}. {problem.reason}"),
        *map(_suspect, problem.main_suspects),
        indent=2,
    )
    return [Text(), heading, *details]


def _suspect(suspect: Suspect) -> tuple[str, TableCell]:
    who = " ".join(filter(None, (suspect.author, to_the_minute(suspect.create_time))))
    others = f"{suspect.edited.rpartition(': ')[0]} has {counted(suspect.other_hunks, 'other edit')}."
    return suspect.confidence.capitalize(), joined(
        "\n",
        joined("  ", plain(suspect.place, "bold"), plain(who, "dim")),
        *(plain(f"- {line}", "red") for line in suspect.removed.splitlines()),
        *(plain(f"+ {line}", "green") for line in suspect.added.splitlines()),
        plain(sentences(suspect.why, others if suspect.other_hunks else ""), "dim"),
    )


def _command(step: NextStep, snapshot: str, baseline: str) -> str:
    if step.command:
        return step.command
    if step.tool == "diff_app":
        return shlex.join(
            ["ces-mcp", "diff", step.arguments.get("before", baseline), step.arguments["after"]]
        )
    # A file cannot be waited for.
    within = ["--run", snapshot] if snapshot and step.tool != "wait_for_evaluation_run" else []
    return f"ces-mcp {_COMMANDS[step.tool]} {shlex.join([step.arguments['name'], *within])}"
