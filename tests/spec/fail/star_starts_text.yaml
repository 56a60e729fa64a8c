doc: *Fast* sum.
#! 6: YAML | in quotes
