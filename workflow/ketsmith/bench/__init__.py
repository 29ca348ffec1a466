"""Benchmarks: ketsmith beside the plain way, on the same work, cores and precision."""
