"""The CPU target: a graph becomes passes over rows, and those become Cython.

tactics.py rewrites ─ schedule.py makes passes ─ slots.py places values ─ module.py writes
"""
