"""Bookings, as people read them."""
