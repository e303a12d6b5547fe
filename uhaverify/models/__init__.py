"""Immutable models, each with a plain evaluator that reads like its definition."""
