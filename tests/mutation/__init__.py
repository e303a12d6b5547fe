"""Mutation testing of the code that verdicts rest on."""
