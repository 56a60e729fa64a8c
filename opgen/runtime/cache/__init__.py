"""What lets the dispatcher serve a call like an earlier one without planning it again."""
