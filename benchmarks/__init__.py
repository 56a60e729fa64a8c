"""Times every op beside NumPy, torch, torch.compile and jax.jit. See `python -m benchmarks -h`."""
