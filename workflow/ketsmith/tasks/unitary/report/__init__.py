"""The task's section of the report."""
