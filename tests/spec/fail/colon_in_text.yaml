doc: Note: it is fast.
#! 10: YAML reads `: ` | in quotes
