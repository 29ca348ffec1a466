"""Unitary synthesis: write a circuit for a whole matrix. record.py names all that is here."""
