"""Reads a user's state: typed, from a file, or as a Python object."""
