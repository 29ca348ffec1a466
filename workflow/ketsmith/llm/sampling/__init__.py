"""Asking a model for circuits."""
