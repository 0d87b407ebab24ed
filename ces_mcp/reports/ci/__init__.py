"""A gate's decision for a pipeline: as text for its log, as JUnit, and as Markdown."""

from ces_mcp.analysis.gate import RunEvidence
from ces_mcp.search.gate import SearchEvidence

Evidence = RunEvidence | SearchEvidence

HEADLINES = {"pass": "Passed", "fail": "Failed", "inconclusive": "Inconclusive"}
SIGNS = {"pass": "✓", "fail": "✗", "inconclusive": "?", "noted": "•"}
