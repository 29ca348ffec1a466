"""From quantum state vectors to circuits."""
