"""The steps that make loop nests of an indexed body's statements."""
