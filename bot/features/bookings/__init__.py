"""Runs that are booked for later, once or repeating."""
