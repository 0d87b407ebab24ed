"""What a failure shows that could point to an edit."""

from dataclasses import dataclass

from ces_mcp.analysis.results.digest import Digest
from ces_mcp.analysis.results.findings import Cause
from ces_mcp.analysis.results.scene import Scene, ToolError
from ces_mcp.analysis.terms import phrases, terms
from ces_mcp.domain.definitions.evaluation import Evaluation
from ces_mcp.domain.results.timings import Stage
from ces_mcp.wording import as_text

_NOT_DONE = (Cause.MISSING_TOOL_CALL, Cause.WRONG_TOOL, Cause.MISSING_TRANSFER, Cause.WRONG_TRANSFER)
_ABOUT_ACTS = (
    *_NOT_DONE,
    Cause.UNEXPECTED_TOOL_CALL,
    Cause.UNEXPECTED_TRANSFER,
    Cause.TOOL_CALLED_ON_OTHER_TURN,
)
_ABOUT_REPLIES = (Cause.RESPONSE_MISMATCH, Cause.UNEXPECTED_RESPONSE, Cause.HALLUCINATION)


@dataclass(frozen=True)
class Symptoms:
    cause: Cause
    wanted: frozenset[str]
    """References to the expected tool or agent, as in a finding."""
    unwanted: frozenset[str]
    unused: frozenset[str]
    """References to what was expected on the turn, and not called or transferred to at all."""
    agent: frozenset[str]
    arguments: frozenset[str]
    """The names of the arguments, response fields or variables that differ."""
    stages: frozenset[Stage]
    lost: frozenset[str]
    """Terms that were expected and not observed."""
    gained: frozenset[str]
    """Terms that were observed and not expected."""
    echoes: frozenset[str]
    """Phrases that were said and not expected."""
    unsaid: frozenset[str]
    """Phrases that were expected and not said."""
    topic: frozenset[str]
    """Every term of the user's line, both sides and the judge's reason."""
    called: frozenset[str]
    """References to the tools that ran."""
    error: ToolError | None
    background: frozenset[str]
    """The terms of the tools' answers, and of the reply on the turn before."""
    answers: frozenset[str]
    faint: frozenset[str]
    """The terms of replies that were not what failed, and that may differ for any reason."""
    fired: frozenset[str]
    """The guardrails that are known to have stepped in."""

    @property
    def is_about_words(self) -> bool:
        """If not, a call or a transfer went wrong, and the reply only followed from that."""
        return self.cause not in _ABOUT_ACTS

    @property
    def was_preempted(self) -> bool:
        """Whether a callback or a guardrail answered, and the model never ran."""
        return bool(self.stages) and all(stage.kind in ("callback", "guardrail") for stage in self.stages)

    @property
    def came_from_a_tool(self) -> bool:
        """Whether the tools' answers hold more of what was wrong than of what was expected."""
        # A whole conversation repeats much of what its tools answered, whatever went wrong.
        is_of_a_turn = self.cause in (*_ABOUT_REPLIES, Cause.WRONG_TOOL_RESPONSE)
        return is_of_a_turn and len(self.answers & self.gained) > len(self.answers & self.lost)

    @classmethod
    def of(cls, digest: Digest, evaluation: Evaluation | None, scene: Scene | None = None) -> "Symptoms":
        """Describes the first finding. The others on its turn tell what the agent said and did instead."""
        first, scene = digest.findings[0], scene or digest.scene or Scene()
        error = next(iter(scene.errors), None)
        together = [finding for finding in digest.findings if finding.turn == first.turn]
        should = [*(finding.expected for finding in together), scene.should_say]
        did = [*(finding.observed for finding in together), scene.said]
        expected, observed = _terms(*should), _terms(*did)
        replies = frozenset() if first.cause in _ABOUT_REPLIES else _terms(scene.should_say, scene.said)
        reasons = _terms(*(finding.reason for finding in together)) - {"0", "1", "2", "3", "4"}
        asked = _terms(
            first.user_input
            or (evaluation and (evaluation.task or " ".join(t.user for t in evaluation.turns)))
        )
        # A path comes first among references, and then a toolset's tool by its own id.
        named = _terms(*first.wanted[:2][-1:], *first.unwanted[:2][-1:])
        if not first.turn:
            # A judge of the whole conversation tells what the agent did only in its reason.
            expected |= _terms(first.subject)
            observed |= reasons - expected - asked
        observed |= _terms(error and error.message)
        tools = (*scene.tools, *scene.excused, *(stage.component for stage in digest.stages))
        return cls(
            cause=first.cause,
            wanted=frozenset(first.wanted),
            unwanted=frozenset(name for finding in together for name in finding.unwanted),
            unused=frozenset(name for f in together if f.cause in _NOT_DONE for name in f.wanted),
            agent=frozenset(first.agent or scene.speakers),
            arguments=frozenset(first.differing),
            stages=scene.stages if first.turn and scene.stages else frozenset(digest.stages),
            lost=expected - observed,
            gained=observed - expected,
            echoes=_phrases(*did) - _phrases(*should),
            unsaid=_phrases(*should) - _phrases(*did),
            topic=expected | observed | reasons | asked | named,
            called=frozenset(name for tool in tools for name in tool.references),
            error=error,
            background=_terms(scene.said_before, scene.answers),
            answers=_terms(scene.answers),
            fired=scene.fired,
            faint=replies - _terms(first.expected, first.observed, first.subject) - asked - reasons,
        )


def _phrases(*values: object) -> frozenset[str]:
    return frozenset(phrase for value in values if isinstance(value, str) for phrase in phrases(value))


def _terms(*values: object) -> frozenset[str]:
    return frozenset(term for value in values if value for term in terms(as_text(value)))
