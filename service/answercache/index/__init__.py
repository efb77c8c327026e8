"""Nominates candidates. It holds nothing that cannot be rebuilt from rows, and decides nothing."""
