"""Pauses from Slack: which DAGs are still the bot's to resume, and what resuming them starts."""
