"""DAGs, runs and tasks as the bot sees them on any Airflow release. No I/O."""
