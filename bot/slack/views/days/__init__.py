"""Days and ranges: the calendar, the preview, and the card of a range."""
