"""Takes one comparison to its verdict: the encoding, the engines and the replay."""
