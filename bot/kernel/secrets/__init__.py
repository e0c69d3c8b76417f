"""The one definition of a secret, and of personal data."""
