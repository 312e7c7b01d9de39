"""Progress and notices on standard error: shown on a terminal, silent in a pipe."""

from collections.abc import Iterable

from rich.console import Console
from rich.progress import track as _track


def watched() -> bool:
    """Whether a person is looking at standard error."""
    console = Console(stderr=True)
    return console.is_terminal or console.is_jupyter


def track[T](items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Iterate over ``items`` under a progress bar that disappears when it is done."""
    if not watched():
        return items
    return _track(items, description, total=total, console=Console(stderr=True), transient=True)
