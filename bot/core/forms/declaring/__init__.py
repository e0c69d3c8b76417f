"""From what a DAG declares to its fields."""
