"""The changes that the bot makes to runs and tasks."""
