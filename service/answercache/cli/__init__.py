"""The command line. Thin, and quick to start: each command imports what it needs when it runs."""
