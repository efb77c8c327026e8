"""Expands the sentence patterns in data/*.templates.toml."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

_SLOT = re.compile(r"\{(\w+)\}")
_INNERMOST_CHOICE = re.compile(r"\(([^()]*)\)")


def expand(path: Path, per_pattern: int, rng: random.Random) -> Iterator[tuple[str, str]]:
    """Yields (label, sentence)."""
    grammar = tomllib.loads(path.read_text(encoding="utf-8"))
    slots = {name: re.split(r"[|\n]", fillers) for name, fillers in grammar["slots"].items()}
    for label, patterns in grammar["patterns"].items():
        # Ordinary patterns are drawn more, since each stands against the patterns of five risky classes.
        count = 2 * per_pattern if label == "ordinary" else per_pattern
        for pattern in patterns.strip().splitlines():
            yield from ((label, _sentence(pattern, slots, rng)) for _ in range(count))


def _sentence(pattern: str, slots: dict[str, list[str]], rng: random.Random) -> str:
    while _INNERMOST_CHOICE.search(pattern):
        pattern = _INNERMOST_CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), pattern)
    while _SLOT.search(pattern):
        pattern = _SLOT.sub(lambda slot: rng.choice(slots[slot[1]]), pattern)
    return " ".join(pattern.split())
