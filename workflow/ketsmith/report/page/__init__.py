"""report.html, and what each figure and table hands to it."""
