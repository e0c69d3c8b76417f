"""/dag-status, the Home tab and DMs."""
