"""What Google takes in a test without a word, and is seldom meant."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from pydantic import ValidationError

from ces_mcp.domain.definitions.demands import demands_of
from ces_mcp.domain.definitions.evaluation import NEEDS_CORRECTION, Evaluation
from ces_mcp.domain.definitions.references import messages_in
from ces_mcp.domain.signatures import Declared, Signature
from ces_mcp.errors import did_you_mean, quoted
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.models.repair import FieldPath, FieldProblem
from ces_mcp.wording import as_text, some

_VARIABLES = {
    ces.SessionInput: "variables",
    ces.EvaluationGoldenExpectation: "updatedVariables",
    ces.EvaluationScenario: "variableOverrides",
}


def doubts_about(evaluation: Json, declared: Declared, path: FieldPath = ()) -> Iterator[FieldProblem]:
    """The evaluation has full names for its references."""
    for model, message, where in messages_in(ces.Evaluation, evaluation, path):
        if model is ces.ToolCall:
            yield from unknown_arguments(
                message.get("args") or (), declared.signature(message), (*where, "args")
            )
        elif key := _VARIABLES.get(model):
            yield from undeclared_variables(message.get(key) or (), declared, (*where, key))
    part = next((each for each in ("golden", "scenario") if evaluation.get(each)), None)
    # A step that awaits correction has its own message.
    if part and NEEDS_CORRECTION not in as_text(evaluation[part]):
        with suppress(ValidationError):
            wire = ces.Evaluation.model_validate(evaluation)
            if not demands_of(Evaluation.of(wire), declared.app or ces.App()).can_fail:
                advice = "Expect a reply, a call or a transfer, or add a custom expectation."
                yield FieldProblem(
                    (*path, part), f"it expects nothing that can fail, so it always passes. {advice}"
                )


def has_names_to_look_up(evaluation: Json) -> bool:
    messages = messages_in(ces.Evaluation, evaluation)
    return any(message.get(_VARIABLES.get(model, "args")) for model, message, _ in messages)


def unknown_arguments(
    given: Iterable[str], signature: Signature | None, path: FieldPath
) -> Iterator[FieldProblem]:
    for name in given:
        if signature and not signature.takes(name):
            known = list(signature.parameters)
            advice = did_you_mean(name, known) or f" It takes {some(known, 8) or 'none'}."
            yield FieldProblem((*path, name), f"the tool has no parameter {quoted(name, 60)}.{advice}")


def undeclared_variables(given: Iterable[str], declared: Declared, path: FieldPath) -> Iterator[FieldProblem]:
    known = declared.variables
    for name in given:
        if known is not None and name not in known:
            message = f"the app declares no variable {quoted(name, 60)}.{did_you_mean(name, known)}"
            yield FieldProblem((*path, name), message)
