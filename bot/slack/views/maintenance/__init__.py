"""The forms and messages of pauses from Slack."""
