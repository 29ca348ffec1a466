"""From circuits and states to token ids."""
