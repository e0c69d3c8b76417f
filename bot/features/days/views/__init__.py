"""How days and ranges are shown."""
