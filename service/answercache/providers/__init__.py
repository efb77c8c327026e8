"""What each model provider does: its wire formats, its prefix caching and its prices. No database."""
