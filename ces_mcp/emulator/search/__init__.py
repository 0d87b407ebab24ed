"""Vertex AI Search (Discovery Engine): its methods and its sample data."""

from ces_mcp.emulator.search import apps, evaluations, queries

ROUTES = [*apps.ROUTES, *queries.ROUTES, *evaluations.ROUTES]
