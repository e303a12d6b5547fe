"""One construction per file. Each keeps the language, the empty word included."""
