"""Reads JSON Lines, CSV and TSV as people save them. Every command that takes a file of rows goes through here."""

from answercache.tabular.columns import Column
from answercache.tabular.reading import read_rows
from answercache.tabular.row import Row

__all__ = ["Column", "Row", "read_rows"]
