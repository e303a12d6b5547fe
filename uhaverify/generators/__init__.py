"""Seeded random models, for the claims, the tests and the benchmarks."""
