"""What ties DAGs to each other, as the API shows it."""
