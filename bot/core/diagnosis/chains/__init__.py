"""What a DAG or a run waits for in other DAGs, and what it holds up there."""
