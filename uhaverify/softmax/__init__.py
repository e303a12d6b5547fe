"""Engines for transformers that cannot be tabulated. They follow the words of an automaton."""
