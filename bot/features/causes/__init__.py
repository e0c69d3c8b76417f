"""Why a task failed: its cause from the log, a picture of the graph, and a notice while the run goes on."""
