"""The sections that compare generators, recipes and `prepare`."""
