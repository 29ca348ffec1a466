"""Follows the syntax tree of a Python reply to the circuit that it builds, without running it."""
