"""What a DAG or run waits for upstream, and what it holds up."""
