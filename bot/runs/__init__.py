"""The DAG catalog, polling, how a run ended, its card and notice, Retry and Cancel."""
