"""The options of the gate."""

from functools import reduce
from operator import or_
from pathlib import Path
from typing import Annotated, get_args

from pydantic import BeforeValidator, Field, field_validator

from ces_mcp.analysis.results.findings import NoteKind
from ces_mcp.errors import ArgumentError, did_you_mean, quoted
from ces_mcp.jobs.arguments import REDACT_HELP
from ces_mcp.jobs.gate.rules import Rules
from ces_mcp.jobs.gate.search_checks import Floor
from ces_mcp.models.base import Json
from ces_mcp.repository import CONFIG
from ces_mcp.settings import Options
from ces_mcp.sources.folder.sorting import OptIn
from ces_mcp.sources.resolver import is_latest
from ces_mcp.sources.runs.baselines import PREVIOUS
from ces_mcp.sources.runs.evidence import Wanted
from ces_mcp.sources.workspace import RunName
from ces_mcp.writes.reruns import Channel, ToolCalls
from ces_mcp.writes.selection import Selection

RUN_SELECTION = (
    "dataset",
    "evaluation",
    "tag",
    "app_version",
    "run_count",
    "display_name",
    "channel",
    "tool_calls",
    "persona",
)
SEARCH_SELECTION = ("query_set", "serving_config")
RUN_RULES = (
    "min_pass_rate",
    "must_pass_tag",
    "max_p90",
    "min_coverage",
    "require_same_tests",
    "fail_on",
    "tolerate_flaky",
    "retry_failed",
    "suite",
    "include",
    "force",
    "snapshot",
)
MAX_RETRIES = 10


def _as_text(run: object) -> object:
    return str(run.absolute()) if isinstance(run, Path) else run


class GateOptions(Options):
    min_pass_rate: float | None = Field(
        None,
        title="RATE",
        description="Least share of judged results that must pass, from 0 to 1. Without this, "
        "--must-pass-tag or --baseline, all must.",
    )
    max_errors: Annotated[int, Field(ge=0)] = Field(
        0, description="Most results that may error, or otherwise end with no verdict.  [default: 0]"
    )
    must_pass_tag: tuple[str, ...] = Field((), description="Evaluations with these tags must always pass.")
    baseline: Annotated[str, BeforeValidator(_as_text, json_schema_input_type=RunName)] = Field(
        "",
        title="RUN",
        description="Nothing may have regressed since this, and no new test may fail: a run, a snapshot, the "
        "`previous` comparable run, a version, `draft` or `deployment:NAME`.",
    )
    require_same_tests: bool = Field(
        False, description="Be inconclusive if evaluations of the baseline were not run."
    )
    fail_on: tuple[str, ...] = Field((), description="Fail on these kinds of note, such as changed_numbers.")
    tolerate_flaky: bool = Field(
        False,
        description="Excuse a dip in a flaky evaluation, if it is within chance. A retry then has 10 repeats or more, "
        "and need not pass them all.",
    )
    retry_failed: Annotated[int, Field(ge=0, le=MAX_RETRIES)] = Field(
        0,
        description="Rerun what failed or errored up to N times, and excuse what then passes. Needs --allow-write.",
    )
    max_p90: Annotated[float | None, Field(gt=0)] = Field(
        None, description="Most for the p90 of turn latency."
    )
    min_coverage: float | None = Field(
        None, title="RATE", description="Least share of the app's tools that evaluations assert, from 0 to 1."
    )
    min: tuple[str, ...] = Field(
        (), title="METRIC=FLOOR", description="For a search evaluation: floors such as docNdcg.top10=0.7."
    )
    timeout: Annotated[float, Field(ge=0)] = Field(
        3600, description="How long to wait for the run and its retries to end; 0 to look once."
    )

    start: bool = Field(False, description="Start a run and judge that. Needs --allow-write.")
    suite: Path | None = Field(
        None,
        title="DIR",
        description="Check and push this folder first. Start its evaluations, unless others are selected. With no "
        f"selection, it defaults to the folders of {CONFIG}.",
    )
    include: tuple[str, ...] = Field(
        (), description="Also run cxas-scrapi's simulations, tool-tests, or both. They need --allow-write."
    )
    force: bool = Field(
        False,
        description="Let --suite overwrite edits that were made in the app. For an app that is only for CI.",
    )
    dataset: str = Field("", description="Start this dataset.")
    evaluation: tuple[str, ...] = Field((), description="Start these evaluations.")
    tag: tuple[str, ...] = Field((), description="Start the evaluations with any of these tags.")
    app_version: str = Field("", description="Start on this version, not on the app as it is now.")
    run_count: Annotated[int | None, Field(ge=1)] = Field(None, description="Start each this many times.")
    display_name: str = Field("", description="What to call the run that is started.")
    channel: Channel | None = Field(
        None, description="Start by text or by voice. Default: as the baseline was."
    )
    tool_calls: ToolCalls | None = Field(
        None,
        description="Start with real or fake tools. Default: as the baseline was, else the app's setting.",
    )
    persona: tuple[str, ...] = Field(
        (), description="Start the scenarios as each of these personas. Default: as the baseline was."
    )
    query_set: str = Field("", description="Start a search evaluation of this sample query set.")
    serving_config: str = Field(
        "", description="The serving configuration for --query-set: APP/CONFIG, or a full name."
    )

    junit: Path | None = Field(None, title="FILE", description="Write JUnit XML.")
    markdown: Path | None = Field(None, title="FILE", description="Write a comment for a pull request.")
    html: Path | None = Field(None, title="FILE", description="Write the HTML report.")
    snapshot: Path | None = Field(None, title="FILE", description="Save the run, to be the next baseline.")
    redact: bool = Field(False, description=f"{REDACT_HELP}.")

    @field_validator("suite", mode="before")
    @classmethod
    def _is_not_empty(cls, folder: object) -> object:
        # An unset variable in a CI script would push the working directory.
        if folder == "":
            raise ValueError("The folder's path is empty. For the working directory, give '.'.")
        return folder

    @field_validator("include")
    @classmethod
    def _are_opt_ins(cls, kinds: tuple[str, ...]) -> tuple[str, ...]:
        for kind in (each for each in kinds if each not in get_args(OptIn)):
            raise ValueError(f"Give {' or '.join(get_args(OptIn))}, not {quoted(kind, 40)}.")
        return kinds

    @field_validator("fail_on")
    @classmethod
    def _are_notes(cls, kinds: tuple[str, ...]) -> tuple[str, ...]:
        spelt = tuple(dict.fromkeys(kind.casefold().replace("-", "_") for kind in kinds))
        for kind in (each for each in spelt if each not in list(NoteKind)):
            raise ValueError(
                f"There is no note {quoted(kind, 40)}.{did_you_mean(kind, map(str, NoteKind))} The kinds are "
                f"{', '.join(NoteKind)}."
            )
        return spelt

    @field_validator("min_pass_rate", "min_coverage")
    @classmethod
    def _is_a_share(cls, rate: float | None) -> float | None:
        if rate is not None and not 0 <= rate <= 1:
            raise ValueError("Give a share from 0 to 1, such as 0.95.")
        return rate

    @field_validator("min")
    @classmethod
    def _are_floors(cls, floors: tuple[str, ...]) -> tuple[str, ...]:
        try:
            for text in floors:
                Floor.parse(text)
        except ArgumentError as error:
            raise ValueError(str(error)) from None
        return floors

    @property
    def opt_ins(self) -> list[OptIn]:
        return [kind for kind in get_args(OptIn) if kind in self.include]

    @property
    def selection(self) -> Selection:
        return Selection(
            self.dataset,
            self.evaluation,
            self.tag,
            self.run_count,
            self.channel,
            self.tool_calls,
            self.persona,
        )

    @property
    def outputs(self) -> dict[str, Path]:
        """The files to write, by flag."""
        paths = {
            "--junit": self.junit,
            "--markdown": self.markdown,
            "--html": self.html,
            "--snapshot": self.snapshot,
        }
        return {flag: path for flag, path in paths.items() if path}

    @property
    def wanted(self) -> Wanted:
        """What the rules need to be read, and what the files show besides."""
        needs = (
            (self.tolerate_flaky or self.markdown, Wanted.PAST),
            (self.markdown, Wanted.CAUSES),
            (self.max_p90, Wanted.TURN_TIMES),
            (self.min_coverage is not None, Wanted.APP),
            (self.html, Wanted.EVERYTHING),
        )
        return reduce(or_, (more for is_asked, more in needs if is_asked), Wanted.EVERY_RESULT)

    @property
    def rules(self) -> Rules:
        return Rules(
            min_pass_rate=self.min_pass_rate,
            max_errors=self.max_errors,
            must_pass_tags=tuple(dict.fromkeys(self.must_pass_tag)),
            max_p90=self.max_p90,
            needs_baseline=self.baseline == PREVIOUS,
            baseline_excuses=self._vouches_for_the_baseline,
            same_tests=self.require_same_tests,
            min_coverage=self.min_coverage,
            fail_on=tuple(map(NoteKind, self.fail_on)),
        )

    @property
    def replaces_baseline(self) -> bool:
        return bool(
            self.baseline and self.snapshot and Path(self.baseline).resolve() == self.snapshot.resolve()
        )

    @property
    def _vouches_for_the_baseline(self) -> bool:
        """A baseline that moves on by itself was chosen by nobody, so a failure in it is no excuse.

        A file moves on only with a pass. So if the rules let some tests fail, they let those in the file fail.
        """
        if self.replaces_baseline:
            return self.min_pass_rate is not None or bool(self.must_pass_tag)
        return self.baseline != PREVIOUS and not is_latest(self.baseline)

    @property
    def floors(self) -> list[Floor]:
        return [Floor.parse(text) for text in self.min]

    @property
    def search_evaluation(self) -> Json:
        spec = {
            "querySetSpec": {"sampleQuerySet": self.query_set},
            "searchRequest": {"servingConfig": self.serving_config},
        }
        return {"evaluationSpec": spec}
