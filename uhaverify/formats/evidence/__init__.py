"""Certificates, stored proofs, and files for other checkers."""
