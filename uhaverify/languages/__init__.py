"""What a language asks of a model, read off its minimal automaton, with the evidence."""
