"""One golden's file, for a change to its steps in either form."""

from ces_mcp import names
from ces_mcp.domain.definitions.naming import portable, resolved
from ces_mcp.domain.index import AppIndex
from ces_mcp.errors import ArgumentError, did_you_mean, quoted
from ces_mcp.jobs.suite.writing.rewriting import Patch, UneditableError, edited
from ces_mcp.jobs.suite.writing.saving import replace_within
from ces_mcp.models import ces
from ces_mcp.models.base import Json
from ces_mcp.sources.folder import scrapi
from ces_mcp.sources.folder.contents import Suite
from ces_mcp.sources.folder.problems import refuse_errors


class GoldenFile:
    def __init__(self, suite: Suite, display_name: str, index: AppIndex) -> None:
        """Raises ArgumentError unless the folder defines the evaluation once, and soundly."""
        refuse_errors(suite.problems, "nothing was accepted")
        if not (definition := suite.definitions.get((names.EVALUATION, display_name))):
            nearest = did_you_mean(
                display_name, (each.display_name for each in suite.of_kind(names.EVALUATION))
            )
            raise ArgumentError(f"{suite.tree.root} has no evaluation named {quoted(display_name)}.{nearest}")
        faults = (definition.problem(f.path, f.message) for f in definition.faults if not f.novelty)
        refuse_errors(faults, "nothing was accepted")
        self._suite, self._definition, self._index = suite, definition, index
        self.path = str(suite.tree.root / definition.document.file)
        self.golden: Json = definition.body.get("golden", {})
        """As it is written."""

    @property
    def resolved_golden(self) -> Json:
        return resolved(ces.EvaluationGolden, self.golden, self._index)[0]

    def text_with(self, golden: Json) -> str:
        """`golden` has the same turns, with other expectations."""
        definition, golden = self._definition, portable(ces.EvaluationGolden, golden, self._index)
        patches = [Patch((), {"golden": self.golden}, {"golden": golden})]
        if definition.form == "scrapi":
            patches = []
            for number, turns in enumerate(zip(self.golden["turns"], golden["turns"], strict=True)):
                path = definition.place(("golden", "turns", number))
                like = definition.document.at(path)
                patches.append(Patch(path, *(scrapi.expectations_of(turn["steps"], like) for turn in turns)))
        try:
            return edited(definition.document, patches)
        except UneditableError as error:
            raise ArgumentError(f"{self.path} {error}. Edit it by hand.") from None

    def write(self, text: str) -> None:
        replace_within(self._suite, self._definition.document, text)
