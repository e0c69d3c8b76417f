"""What every use case stands on: the engine, its environments, access and workers."""
