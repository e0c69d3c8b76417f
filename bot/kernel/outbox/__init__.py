"""Every message is a stored row, which is posted once and edited when it changes."""
