"""Plain data and interval logic. Nothing here reads or writes a file."""
