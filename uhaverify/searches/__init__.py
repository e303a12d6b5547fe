"""Searches for a model."""
