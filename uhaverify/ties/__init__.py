"""Explains why the two tie rules give different answers."""
