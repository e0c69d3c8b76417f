"""/dag-watch: subscriptions, and the alerts that they bring."""
