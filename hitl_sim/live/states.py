"""The states of a run, as the `status` topic names them."""

WAITING, RUNNING, PAUSED = "waiting", "running", "paused"
FINISHED, STOPPED, FAILED = ENDED = "finished", "stopped", "failed"
