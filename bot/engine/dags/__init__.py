"""Keeps the list of DAGs current, and finds DAGs in it."""
