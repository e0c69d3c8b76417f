"""Pauses from Slack: what people ask for, and the worker that pauses, watches and resumes the DAGs."""
