"""Dates and times: as people type them, and as schedules give them."""
