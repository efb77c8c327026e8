"""A cache for LLM answers that serves only the same question, still true and allowed."""
