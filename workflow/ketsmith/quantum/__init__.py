"""Quantum mechanics: gates, state vectors, Pauli operators and a simulator."""
