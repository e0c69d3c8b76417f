"""The one way to do background work."""
