"""A study: its config, and the jobs that the config calls for."""
