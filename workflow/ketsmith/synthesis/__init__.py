"""Short, verified circuits for a given state."""
