"""Renders stored messages, and sends them to Slack."""
