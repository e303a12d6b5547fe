"""Differential testing: every way to answer a question, held against all the others."""
