"""One file for each kind of element: its keys, its signals, what is fixed in a run, and its own rules."""
