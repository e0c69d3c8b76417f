"""Follows runs in Airflow, and finds out how they ended."""
