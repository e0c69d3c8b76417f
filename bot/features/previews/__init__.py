"""Previews of pasted links to Airflow."""
