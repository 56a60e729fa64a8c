"""The gradients of a reference, worked out in longdouble, and how far a kernel may be from them."""
