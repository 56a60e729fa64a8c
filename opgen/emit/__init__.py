"""One emitter for each kind of generated file."""
