"""The search for a smallest model of a language."""
