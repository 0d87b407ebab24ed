"""Measure how well a Vertex AI Search app finds documents."""
