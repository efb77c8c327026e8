"""Progress bars on standard error, when that is a terminal."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

ItemT = TypeVar("ItemT")


@contextmanager
def progress_bar(doing: str, total: int, *, shown: bool = True) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not (shown and console.is_terminal)) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda rows: bar.advance(task, rows)


def track(items: Sequence[ItemT], description: str) -> Iterable[ItemT]:
    with progress_bar(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
