"""How a long evaluation lets its caller show progress."""

from collections.abc import Iterable, Sequence
from typing import Protocol, TypeVar

ItemT = TypeVar("ItemT")


class Track(Protocol):
    def __call__(self, items: Sequence[ItemT], description: str) -> Iterable[ItemT]: ...


def untracked(items: Sequence[ItemT], description: str) -> Iterable[ItemT]:
    return items
