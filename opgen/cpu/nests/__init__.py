"""Turns an indexed body into loop nests. `plan.py` is the order of the steps."""
