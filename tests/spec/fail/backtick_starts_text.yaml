doc: `x` doubled.
#! 6: cannot start with '`' | in quotes
