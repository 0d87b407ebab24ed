"""A result reduced to what the analyses of a whole run need. Results themselves are never kept."""

import sys
import zlib
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ces_mcp import names
from ces_mcp.analysis.results.acceptance import is_acceptable
from ces_mcp.analysis.results.examination import examine
from ces_mcp.analysis.results.explanation import unclear_turns
from ces_mcp.analysis.results.findings import Finding, Note
from ces_mcp.analysis.results.scene import Scene
from ces_mcp.domain.results.acts import essence
from ces_mcp.domain.results.result import Result, Turn, Verdict
from ces_mcp.domain.results.timings import Stage
from ces_mcp.domain.results.trail import Trail, observed_trail
from ces_mcp.domain.runs.run import evaluation_id_of
from ces_mcp.wording import clip

MAX_TEXT = 300
# The sizes on CPython of a digest with its cache entry, a turn, a finding or note, and a scene. A test checks them.
_DIGEST_BYTES, _TURN_BYTES, _REMARK_BYTES, _SCENE_BYTES = 900, 130, 1900, 700


class TurnTime(NamedTuple):
    turn: int
    seconds: float
    slowest: Stage | None = None
    slowest_seconds: float = 0


@dataclass(frozen=True, slots=True)
class Digest:
    name: str
    verdict: Verdict
    findings: tuple[Finding, ...]
    notes: tuple[Note, ...]
    diagnostic_summary: str
    turn_times: tuple[TurnTime, ...]
    """Only a golden has these: a scenario's turns are timed in its conversation."""
    stages: tuple[Stage, ...]
    stage_seconds: "array[float]"
    script: int | None
    """A fingerprint of what the golden expected, where it was replayed to its end."""
    replies: "array[int]"
    """A fingerprint of what the agent said in each turn of a golden."""
    thresholds: str
    conversation: str = ""
    """The id of the conversation, if the result is a scenario's."""
    needs_conversation: bool = False
    """Whether explaining it takes words or variables that only its conversation has."""
    trail: Trail = ()
    is_acceptable: bool = False
    """Whether accepting it would update its golden."""
    scene: Scene | None = None
    """Only a failure has one."""

    @property
    def evaluation_id(self) -> str:
        return evaluation_id_of(self.name)

    @property
    def signature(self) -> tuple[object, ...]:
        """Repeats of one evaluation that fail alike have the same signature."""
        return self.evaluation_id, self.verdict, *((f.cause, f.turn, f.subject) for f in self.findings)

    @property
    def size(self) -> int:
        """About how many bytes it keeps alive."""
        remarks: tuple[Finding | Note, ...] = (*self.findings, *self.notes)
        return (
            _DIGEST_BYTES
            + 2 * len(self.name + self.conversation + self.diagnostic_summary)
            + (
                _SCENE_BYTES + 2 * len(self.scene.answers + self.scene.should_say + self.scene.said)
                if self.scene
                else 0
            )
            + 16 * len(self.stages)
            + _TURN_BYTES * len(self.turn_times)
            + sum(_REMARK_BYTES + 2 * len(remark.model_dump_json().encode()) for remark in remarks)
        )


def digest(result: Result) -> Digest:
    findings, notes = examine(result)
    timed = [result.scenario.whole] if result.scenario else result.turns
    stages = [time for turn in timed for time in turn.timings if time.seconds is not None]
    return Digest(
        name=result.name,
        verdict=result.verdict,
        findings=tuple(finding.clipped(MAX_TEXT) for finding in findings),
        notes=tuple(note.clipped(MAX_TEXT) for note in notes),
        diagnostic_summary=clip(result.diagnostic_summary, MAX_TEXT),
        turn_times=tuple(
            _turn_time(turn, turn.seconds) for turn in result.replayed if turn.seconds is not None
        ),
        stages=tuple(time.stage for time in stages),
        stage_seconds=array("d", (time.seconds or 0 for time in stages)),
        script=_fingerprint(map(_expected, result.turns)) if result.replayed_whole else None,
        replies=array("L", (_fingerprint([turn.said]) for turn in result.replayed)),
        thresholds=sys.intern(result.thresholds),
        conversation=names.id_of(result.scenario.whole.conversation) if result.scenario else "",
        needs_conversation=bool(findings and (result.scenario or unclear_turns(result, findings))),
        is_acceptable=is_acceptable(result, findings),
        trail=observed_trail(timed),
        scene=Scene.of(result, findings) if result.verdict == "fail" else None,
    )


def _turn_time(turn: Turn, seconds: float) -> TurnTime:
    timed = [(time.stage, time.seconds) for time in turn.timings if time.seconds is not None]
    return TurnTime(turn.number, seconds, *max(timed, key=lambda pair: pair[1], default=(None, 0.0)))


def _expected(turn: Turn) -> list[str]:
    return sorted(
        {essence(check.action, check.expected, portable=True) for check in turn.checks if check.expected}
    )


def _fingerprint(parts: Iterable[object]) -> int:
    return zlib.crc32(ascii(list(parts)).encode())
