"""Labelled words."""
