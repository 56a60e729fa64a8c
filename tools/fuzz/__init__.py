"""Coverage-guided fuzzing of what opgen parses. The seeded tests share its oracles."""
