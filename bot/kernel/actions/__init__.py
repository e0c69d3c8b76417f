"""Requests to change something in Airflow: recording, approval, carrying out and audit."""
