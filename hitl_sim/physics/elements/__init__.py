"""One file for each kind of element: its record, its kernels, and the class that sets it up."""
