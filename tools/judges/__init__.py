"""Measures judges of kernels: how many faulty and honest ones each of them fails."""
