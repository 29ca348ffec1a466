"""Random circuits, datasets, and the files of targets and of samples."""
