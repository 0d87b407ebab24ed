"""Whether a case is what it claims to be, as the tools that rank no edits read it."""

import ast
from collections.abc import Iterator
from difflib import unified_diff

from scripts.bench.attribution.cases import Save, edited
from scripts.bench.attribution.export import changes, files
from scripts.bench.attribution.history import plant
from scripts.bench.attribution.labels import label_of
from scripts.bench.attribution.plan import Plan
from scripts.bench.attribution.scoring import by_file


def diff_of(plan: Plan, saves: list[Save]) -> str:
    found = changes(plan.draft([]), plan.draft(saves))
    diffs = (unified_diff(each.old, each.new, each.path, each.path, lineterm="") for each in found)
    return "\n".join(line for diff in diffs for line in diff)


def flaws_as_written(plan: Plan) -> Iterator[str]:
    # Whatever another seed may choose must apply too.
    edited(plan.app, plan.app["harmless"])
    for path, lines in files(plan.draft(plan.saves)).values():
        if path.endswith(".py"):
            ast.parse("\n".join(lines), path)
    label = label_of(plan)
    if plan.case.cause and not any(map(label.is_in, by_file(diff_of(plan, plan.saves)))):
        yield "The whole diff would not count as showing the cause."
    # An innocent edit to a decisive line does show that line.
    shared = {line for line in diff_of(plan, plan.guilty).splitlines() if not line.startswith(("---", "+++"))}
    innocent = [line for line in diff_of(plan, plan.innocent).splitlines() if line not in shared]
    if any(map(label.is_in, by_file("\n".join(innocent)))):
        yield "An innocent edit would count as the cause."


def flaws_as_planted(plan: Plan, delivery: str) -> Iterator[str]:
    case, comparison = plan.case, {}
    with plant(plan, delivery) as planted:
        runs = planted.call("list_evaluation_runs")["evaluationRuns"]
        explanation = planted.call("explain_evaluation_result", name=case.evaluation)
        if planted.snapshot:
            comparison = planted.command("compare", planted.snapshot, planted.run)
        elif len(runs) > 1:
            comparison = planted.call("compare_evaluation_runs", candidate=planted.run, full=True)
    if len(runs) != (2 if delivery in ("console", "push") else 1):
        yield f"There are {len(runs)} runs."
    worse = {item["evaluation"] for key in ("regressed", "notComparable") for item in comparison.get(key, [])}
    if comparison and worse != case.fails.keys():
        yield f"These evaluations got worse: {sorted(worse)}."
    if case.finding not in (found := [finding["cause"] for finding in explanation.get("findings", [])]):
        yield f"The findings are {found}, without {case.finding}."
    # A warning would point to a malformed resource. After a push it may be about the push itself.
    for reply in (comparison, explanation) if delivery == "console" else ():
        for key in ("warnings", "_warnings", "lacking"):
            yield from reply.get(key, [])
