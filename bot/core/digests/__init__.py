"""The digest: when it is due, and what it says of each DAG."""
