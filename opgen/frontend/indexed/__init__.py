"""Lowers a body that has subscripts, or that passes whole arrays to other ops."""
