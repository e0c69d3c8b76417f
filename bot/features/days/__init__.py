"""A DAG's days: its calendar, and running a day or a range of them."""
