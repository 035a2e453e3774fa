"""The compiled step, and the arrays that it works on."""
