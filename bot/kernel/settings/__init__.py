"""The environment and `dagbot.toml`, validated."""
