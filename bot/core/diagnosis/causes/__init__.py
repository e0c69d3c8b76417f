"""Finds the passage of a log that an engineer would quote as the cause."""
