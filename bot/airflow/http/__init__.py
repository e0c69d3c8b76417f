"""Signed-in, bounded HTTP to one Airflow, and what its failures mean."""
