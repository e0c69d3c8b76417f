"""Block Kit and wording."""
