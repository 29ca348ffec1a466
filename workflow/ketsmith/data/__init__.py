"""Random circuits, datasets, targets and prompts."""
