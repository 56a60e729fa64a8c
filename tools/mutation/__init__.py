"""Shows that the generated suites can fail. See `python -m tools.mutation -h`."""
