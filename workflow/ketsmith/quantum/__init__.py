"""Gates, circuits, states and their text."""
