"""The last section, which lists every run and every model."""
