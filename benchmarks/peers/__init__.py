"""Each peer's input, written from the formulas alone and sharing nothing with our encodings."""
