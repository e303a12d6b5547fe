"""Automata as files, and the built-in languages."""
