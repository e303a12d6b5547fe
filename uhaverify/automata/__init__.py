"""Algorithms on automata, each written once."""
