"""Simpler forms of a model, which the translations and the circuit encoding share."""
