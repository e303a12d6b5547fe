"""Queries to verdicts. Engines know no model."""
