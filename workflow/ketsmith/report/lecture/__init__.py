"""The section on the lecture's algorithms."""
