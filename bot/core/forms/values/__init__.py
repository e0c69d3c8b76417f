"""From what was entered to a checked value."""
