"""One evaluation, expectation or dataset, as a file defines it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import md5
from typing import Any, Literal
from uuid import NAMESPACE_URL, uuid5

from ces_mcp import names
from ces_mcp.domain.definitions.bodies import MODELS, written
from ces_mcp.domain.definitions.references import references_in
from ces_mcp.models.base import Json, camel
from ces_mcp.models.repair import FieldPath, FieldProblem, Repair
from ces_mcp.models.shape import Shape, path_text
from ces_mcp.names import Kind
from ces_mcp.sources.folder.documents import Document, shown, typed
from ces_mcp.sources.folder.problems import FileProblem, FileSeverity

Form = Literal["export", "scrapi", "inline"]
"""An inline expectation stands inside an evaluation that uses it."""
Key = tuple[Kind, str]
"""A kind and a display name: the identity of a definition."""
DATASETS = "evaluationDatasets"
EXPECTATIONS = "evaluationExpectations"


@dataclass(eq=False)
class Definition:
    kind: Kind
    document: Document
    form: Form = "export"
    places: dict[FieldPath, FieldPath] = field(default_factory=dict)
    """Where parts of the body stand in the document, if not at their own paths."""
    body: Json = field(default_factory=dict)
    """The body has the API's shape, with references as they are written."""
    given_id: str = ""
    datasets: list[str] | None = None
    """The datasets that an evaluation says it is in, if it has the field."""
    faults: list[FieldProblem] = field(default_factory=list)
    is_invalid: bool = False
    """Whether Google marked it so when it was exported."""
    export: "Definition | None" = None
    """For a test in cxas-scrapi's form: its own export, if the folder has that too and the two agree."""

    @property
    def display_name(self) -> str:
        return str(self.body.get("displayName", ""))

    @property
    def key(self) -> Key:
        return self.kind, self.display_name

    @property
    def as_exported(self) -> Json:
        """The body, with what Google had added to it."""
        return self.body | {"name": self.given_id} | ({"invalid": True} if self.is_invalid else {})

    def place(self, path: FieldPath) -> FieldPath:
        known = next((path[:end] for end in range(len(path), -1, -1) if path[:end] in self.places), None)
        return path if known is None else (*self.places[known], *path[len(known) :])

    def problem(self, path: FieldPath, message: str, severity: FileSeverity = "error") -> FileProblem:
        return problem_in(self.document, self.place(path), message, severity)

    def read(self, given: Json) -> Iterator["Definition"]:
        """Takes its body from a value in the export's form. Yields itself, then the expectations inside it."""
        model, repair = MODELS[self.kind], Repair()
        plain = typed(given, Shape("object", model=model))
        inline = list(self._inline_expectations(given, plain))
        mended = repair.message(model, plain)
        self.faults, self.given_id = repair.problems, mended.get("name") or ""
        self.is_invalid = mended.get("invalid") is True
        if self.kind is names.EVALUATION and any(camel(key) == DATASETS for key in plain):
            claimed = mended.get(DATASETS, [])
            self.datasets = list(map(str, claimed if isinstance(claimed, list) else [claimed]))
        if all(fault.novelty for fault in self.faults):
            for message, key, _, _ in references_in(model, mended):
                # A file that was saved from another app has that app's names, each with its display name.
                if key in ("tool", "targetAgent") and message[key].startswith("projects/"):
                    message[key] = str(message.get("displayName") or message[key])
        self.body = written(model, mended)
        yield self
        yield from inline

    def _inline_expectations(self, given: Json, plain: Json) -> Iterator["Definition"]:
        """Puts each one's display name in its place in `plain`."""
        for part in ("golden", "scenario"):
            for key, items in given[part].items() if isinstance(given.get(part), dict) else ():
                is_list = camel(key) == EXPECTATIONS and isinstance(items, list)
                for position, item in enumerate(items if is_list else ()):
                    if isinstance(item, dict):
                        place = self.place((part, EXPECTATIONS, position))
                        (inner,) = Definition(names.EXPECTATION, self.document, "inline", {(): place}).read(
                            _whole_expectation(item)
                        )
                        plain[part][key][position] = inner.display_name
                        yield inner


def _whole_expectation(given: Json) -> Json:
    """cxas-scrapi takes a bare prompt, and names an expectation after the hash of it."""
    whole = {camel(key) if key.startswith(("llm", "display")) else key: item for key, item in given.items()}
    if "prompt" in whole:
        whole["llmCriteria"] = {"prompt": whole.pop("prompt")}
    criteria: Any = whole.get("llmCriteria")
    prompt = str(criteria.get("prompt") if isinstance(criteria, dict) else "").encode(errors="replace")
    return {"displayName": f"eval_exp_{md5(prompt, usedforsecurity=False).hexdigest()[:8]}"} | whole


def problem_in(
    document: Document, path: FieldPath, message: str, severity: FileSeverity = "error"
) -> FileProblem:
    line = document.line_of(path)
    return FileProblem(
        severity=severity, file=document.file, line=line, path=shown(path_text(path)), message=message
    )


def stand_in_id(display_name: str) -> str:
    """The id of something that has none yet. It is the same each time."""
    return str(uuid5(NAMESPACE_URL, ascii(display_name)))
