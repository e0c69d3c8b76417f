"""A subscription's summary of its DAGs, at a set time."""
