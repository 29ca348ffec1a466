"""Figures and tables in a folder for each part of the report, and here what they share."""
