"""Base models: fetching them, and finding them again."""
