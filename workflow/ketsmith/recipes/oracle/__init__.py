"""The oracle recipe: one canonical circuit for each state, in tokens that vary smoothly."""
