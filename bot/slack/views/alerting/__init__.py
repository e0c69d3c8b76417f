"""Alerts, digests, and the subscriptions that ask for them."""
