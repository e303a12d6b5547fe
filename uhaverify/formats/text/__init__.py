"""Formulas, programs, expressions and sentences as text."""
