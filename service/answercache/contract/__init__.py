"""The names that users see. Plain types that import nothing else of ours."""
