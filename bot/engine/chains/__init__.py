"""Reads what DAGs and runs wait for and hold up, and keeps that current for the messages that show it."""
