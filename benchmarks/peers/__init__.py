"""The peers whose code is kept here, and not in the specs."""
