"""Tasks…: rerun, retry, mark or skip one task of a run."""
