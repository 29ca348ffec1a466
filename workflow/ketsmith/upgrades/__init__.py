"""Migrations of what earlier releases stored. Each does its work once."""
