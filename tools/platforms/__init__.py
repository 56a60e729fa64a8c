"""Builds and runs opgen under sanitizers, other compilers, emulators and other versions."""
