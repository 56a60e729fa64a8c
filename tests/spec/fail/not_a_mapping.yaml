- inputs
#! 1: expected a mapping with keys
