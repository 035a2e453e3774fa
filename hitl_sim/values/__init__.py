"""What a user can write or name, before it is part of a rig: numbers with units, functions, tables and files."""
