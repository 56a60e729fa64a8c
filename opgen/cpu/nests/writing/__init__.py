"""Loop nests, written as Cython."""
