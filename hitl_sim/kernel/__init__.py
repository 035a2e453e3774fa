"""What all compiled code shares: the compiler's settings, flat memory, and functions of time."""
