"""The planner: from an accepted call and its arrays' layouts to what the native side runs."""
