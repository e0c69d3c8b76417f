"""How /dag-status and the Home tab look."""
