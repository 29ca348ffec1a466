"""The thesis's own figures and tables, and the verdicts on its claims."""
