"""What a user asks, as functions that return results."""
