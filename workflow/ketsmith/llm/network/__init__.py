"""A model in memory: its device, its layers and its adapter."""
