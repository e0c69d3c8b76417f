"""Messages and modals about one run."""
