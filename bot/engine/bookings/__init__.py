"""Starts, reviews and steers bookings."""
