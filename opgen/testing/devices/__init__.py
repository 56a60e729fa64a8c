"""What a device promises, the cases that suit it, and the errors that it may make."""
