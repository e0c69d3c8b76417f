"""One sample of every message and view, drawn by the real views."""
