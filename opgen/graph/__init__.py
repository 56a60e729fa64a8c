"""What an op means, as typed values over indices. It says nothing of how a target computes them."""
