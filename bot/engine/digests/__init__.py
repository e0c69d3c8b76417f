"""Reads what a digest says, and queues each one once."""
