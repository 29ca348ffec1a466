"""A small network that picks one gate at a time and sees the state that is left."""
