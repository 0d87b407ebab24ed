"""Vertex AI Search (Discovery Engine): its methods and its sample data.

The emulator computes the metrics, and enforces both limits on evaluations, counting the last 24 hours as a day. In
a search request it acts only on `servingConfig`, `query`, `pageSize`, `queryExpansionSpec.condition` and
`maxExtractiveAnswerCount`, and it serves only the first page of results. The answers' sentences are fixed, and word
overlap stands in for the grounding score.

These are guesses:

- An unknown serving configuration, or an app with several data stores, fails the evaluation and uses up quota.
- An import replaces only the queries that it names.
- Page metrics are averaged over the queries that have page targets.
"""

from ces_mcp.emulator.search import apps, evaluations, queries

ROUTES = [*apps.ROUTES, *queries.ROUTES, *evaluations.ROUTES]
