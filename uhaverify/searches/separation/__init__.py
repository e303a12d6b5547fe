"""The search for weights whose language depends on the tie rule."""
