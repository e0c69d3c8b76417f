"""What Airflow's readings say about runs: endings, history and outputs."""
