"""The algorithms of Paolo Stornati's lecture Introduction to Quantum Machine Learning (2023)."""
