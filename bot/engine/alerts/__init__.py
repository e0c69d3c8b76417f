"""Subscriptions, and the incidents that they report."""
