"""Days and ranges: reading what each day has, previewing a plan, and running it."""
