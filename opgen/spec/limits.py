"""How large a spec may be. Each limit is far above real specs, and is refused quickly."""

MAX_FILE_BYTES = 256 * 1024
MAX_NESTING = 20  # of YAML lists and mappings
MAX_NODES = 10_000  # YAML values, with aliases expanded
MAX_EXPANDED_CHARACTERS = 512 * 1024  # in all YAML values, with aliases expanded
MAX_PROBLEMS = 100  # reported for one file

MAX_NAME_LENGTH = 64
MAX_INPUTS = 16  # each part of a split input counts as one
MAX_OUTPUTS = 16
MAX_ATTRS = 32
MAX_NAMED_AXES = 8  # of one array of an indexed body
MAX_VARIABLES = 32  # dtype variables, listed and derived
MAX_MEMBERS = 256  # of one enum
MAX_SPECIALS = 64

MAX_EXPRESSION_LENGTH = 4096  # characters in a type or a signature expression
MAX_CODE_LENGTH = 64 * 1024  # characters in any other piece of Python
MAX_SYNTAX_DEPTH = 100  # low enough for recursive walkers
MAX_LITERAL_BITS = 1024

# Enforced while lowering.
MAX_CALL_DEPTH = 24
MAX_KERNELS = 2000
MAX_VARIANTS = 20000
MAX_VALUES = 5000  # in one kernel
MAX_STEPS = 30000  # expressions and values visited for one kernel, with calls written out
MAX_TOTAL_STEPS = 1_000_000  # for all of an op's kernels
