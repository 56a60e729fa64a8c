"""What an op accepts and returns, and the checks of a call. Nothing here reads an element."""
