"""One file for each format of the database. A released file never changes."""
