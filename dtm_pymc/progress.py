"""Progress and notices on standard error: shown on a terminal, silent in a pipe."""

from collections.abc import Iterable

from rich.console import Console
from rich.progress import track as _track


def track[T](items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Iterate over ``items`` under a progress bar that disappears when it is done."""
    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        return items
    return _track(items, description, total=total, console=console, transient=True)
