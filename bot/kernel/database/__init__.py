"""Connections, the shared tables, migrations and pruning."""
