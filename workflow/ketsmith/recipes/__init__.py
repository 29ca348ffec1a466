"""The ways to train a language model. Each is one file or folder, with its record."""
