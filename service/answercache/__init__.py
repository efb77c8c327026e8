"""A cache for LLM answers that serves only the same question, still true and allowed."""

__version__ = "0.1.0"
