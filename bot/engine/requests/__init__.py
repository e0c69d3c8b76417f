"""Records what people ask of Airflow, has it approved, and carries it out."""
