"""Asks for a diagnosis of each case, and prints how the default reply compares with the planted edit."""

import argparse
import json
from statistics import median

from scripts.bench.attribution.cases import SETS, load_cases
from scripts.bench.attribution.check import diff_of, flaws_as_planted, flaws_as_written
from scripts.bench.attribution.export import changes
from scripts.bench.attribution.history import DELIVERIES, plant
from scripts.bench.attribution.labels import Label, label_of
from scripts.bench.attribution.plan import Plan, plan_of
from scripts.bench.attribution.scoring import Score
from tests.support.clients import size

MAX_CHARS = 8000
LEGEND = """\
The cases are invented and model-labelled, and run on the emulator with seed {seed}.
"Shown" and "First" are about the decisive line. The `likely` columns count cases. Where no edit is guilty,
an outage must be one platform problem that shows the error, and drift must have no `likely` suspect."""
COLUMNS = ("Shown", "First", "`likely` given", "Wrong `likely`", "Outage right", "Drift right")


def diagnose(plan: Plan, label: Label, delivery: str) -> Score:
    with plant(plan, delivery) as planted:
        if planted.snapshot:
            reply = planted.command("diagnose", planted.run, "--baseline", planted.snapshot)
        else:
            reply = planted.call("diagnose_evaluation_run", name=planted.run)
    if size(reply) > MAX_CHARS:
        raise SystemExit(f"A reply has {size(reply)} characters.")
    return Score(plan.case, label, reply)


def share(hits: list[bool]) -> str:
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.0%})" if hits else "-"


def print_head(second: str) -> None:
    print(f"\n| Set | {second} | {' | '.join(COLUMNS)} |\n|---|---|{'---:|' * len(COLUMNS)}")


def print_row(name: str, second: str, scores: list[Score]) -> None:
    guilty = [score for score in scores if score.case.cause]
    cells = (
        share([score.shown for score in guilty]),
        share([score.first for score in guilty]),
        sum(bool(score.likely) for score in scores),
        sum(score.wrong_likely for score in scores),
        share([score.right for score in scores if score.case.outage]),
        share([score.right for score in scores if not (score.case.cause or score.case.outage)]),
    )
    print(f"| {name} | {second} | {' | '.join(map(str, cells))} |", flush=True)


def print_miss(delivery: str, score: Score) -> None:
    case = score.case
    print(f"\n{case.kind}: {case.name} ({case.app}, {case.evaluation}, {delivery})")
    print(f"  True edit: {json.dumps(case.cause, ensure_ascii=False) if case.cause else 'none'}")
    if case.cause:
        print(f"  Shown: {score.shown}. First: {score.first}. Wrong likely: {score.wrong_likely}.")
    for problem in score.problems:
        print(f"  {problem['cause']}, fix {problem['fix']}: {', '.join(problem['evaluations'])}")
        for suspect in problem.get("suspects", []):
            role = "decisive" if score.label.is_in(suspect) else "innocent"
            print(f"    [{role}] {json.dumps(suspect, ensure_ascii=False)}")


def measure(plans: dict[str, list[Plan]], deliveries: list[str], *, misses: bool) -> None:
    labelled = {name: [(plan, label_of(plan)) for plan in some] for name, some in plans.items()}
    scores = {}
    print_head("Delivery")
    for name, pairs in labelled.items():
        for delivery in deliveries:
            scores[name, delivery] = [diagnose(*pair, delivery) for pair in pairs]
            print_row(name, delivery, scores[name, delivery])
    # Anything finer than the totals would let the held-out set be tuned on.
    scores = {key: some for key, some in scores.items() if key[0] != "held-out"}
    detailed = "push" if "push" in deliveries else deliveries[0]
    if scores:
        print_head(f"Kind ({detailed})")
    for (name, delivery), some in scores.items():
        for kind in dict.fromkeys(score.case.kind for score in some if delivery == detailed):
            print_row(name, kind, [score for score in some if score.case.kind == kind])
    for (_, delivery), some in scores.items():
        for score in some:
            if misses and not score.right:
                print_miss(delivery, score)


def check(plans: dict[str, list[Plan]], deliveries: list[str]) -> None:
    found = []
    for name, some in plans.items():
        for plan in some:
            flaws = list(flaws_as_written(plan))
            flaws += [f"{each}: {flaw}" for each in deliveries for flaw in flaws_as_planted(plan, each)]
            found += [f"{plan.case.app}, {plan.case.name}: {flaw}" for flaw in flaws]
        hunks = [sum(each.hunks for each in changes(plan.draft([]), plan.draft(plan.saves))) for plan in some]
        sizes = [len(diff_of(plan, plan.saves).encode()) / 1000 for plan in some]
        print(
            f"{name}: {len(some)} cases. A diff has {min(hunks)} to {max(hunks)} hunks and up to "
            f"{max(sizes):.0f} KB; the medians are {median(hunks):g} and {median(sizes):.1f} KB."
        )
    if found:
        raise SystemExit("\n".join(found))
    print("All of them fail as they are meant to.")


def main() -> None:
    ways = "; ".join(f"{name}: {about}" for name, about in DELIVERIES.items())
    parser = argparse.ArgumentParser(prog="python -m scripts.bench.attribution", description=__doc__)
    parser.add_argument("--set", nargs="+", choices=SETS, default=SETS, help="all by default")
    parser.add_argument("--delivery", nargs="+", choices=DELIVERIES, default=list(DELIVERIES), help=ways)
    parser.add_argument("--seed", type=int, default=1, help="decides harmless edits, order, ids and noise")
    parser.add_argument("--misses", action="store_true", help="print each miss that is not held out")
    parser.add_argument("--check", action="store_true", help="check the planted cases instead of measuring")
    options = parser.parse_args()
    plans = {name: [plan_of(case, options.seed) for case in load_cases(name)] for name in options.set}
    if options.check:
        check(plans, options.delivery)
    else:
        print(LEGEND.format(seed=options.seed))
        measure(plans, options.delivery, misses=options.misses)
