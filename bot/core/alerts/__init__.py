"""When an alert opens, changes and is over."""
