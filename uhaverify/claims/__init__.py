"""The claims of the paper, and stored proofs."""
