"""Runs that are booked for later, once or again and again."""
