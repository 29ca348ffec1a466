"""The algorithms of Paolo Stornati's lecture Introduction to Quantum Machine Learning (2023).

An algorithm's module ends with `run`, the experiment that puts it to the test.
"""
