"""The questions of human-in-the-loop tasks, asked and answered in Slack."""
