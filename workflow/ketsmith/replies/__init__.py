"""Reads the circuit in a generator's reply, which is untrusted text."""
