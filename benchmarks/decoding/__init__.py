"""The language-model example beside transformers and llama.cpp, in tokens per second."""
