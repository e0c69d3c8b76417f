"""DAGs, runs, requests, messages and subscriptions, as plain data."""
