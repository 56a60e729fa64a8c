"""Scripts for maintaining opgen. They are not installed."""
