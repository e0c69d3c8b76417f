"""Actions and jobs."""
