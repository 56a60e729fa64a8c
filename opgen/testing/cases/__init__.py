"""Makes the calls with which an op is tested."""
