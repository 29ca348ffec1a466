"""What a circuit is asked to do. Each task is one module, and one record in the registry."""
