"""Finds the folders that sit at the top of the repository and inside the package in a wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parents[1]

MIGRATIONS = _ROOT / "migrations"
WEIGHTS = _ROOT / "models" / "weights"
