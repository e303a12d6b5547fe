"""What encodings and engines share: queries and verdicts."""
