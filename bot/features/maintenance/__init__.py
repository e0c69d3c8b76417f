"""Pausing DAGs from Slack, with a reason and a time to resume."""
