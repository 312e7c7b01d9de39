"""A line of progress for slow work: shown on a terminal and in a notebook, never in a pipe."""

import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from threading import Event, Lock, Thread
from time import monotonic

PATIENCE = 2.0  # seconds before anything shows
REFRESH = 0.25  # seconds between changes of the line
BAR = 20  # characters

_showing = Lock()  # held by the outermost piece of work


def watched() -> bool:
    """Whether a person is looking at standard error."""
    return _in_notebook() or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def working(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show progress once the block has run for two seconds, and clear it at the end.

    Yields a function to call after each step. The clock runs whether or not it is called. Where
    blocks are nested, only the outermost shows.

    Examples
    --------
    >>> with working("Fitting") as step:
    ...     while not converged():
    ...         step()
    """
    work = _Work(description, total)
    if not (watched() and _showing.acquire(blocking=False)):
        yield work.step
        return
    try:
        with _shown(work):
            yield work.step
    finally:
        _showing.release()


def track[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterate over ``items`` while `working`, a step for each."""
    with working(description, len(items) if isinstance(items, Sized) else total) as step:
        for item in items:
            yield item
            step()


class _Work:
    def __init__(self, description: str, total: int | None) -> None:
        self.description, self.total, self.done, self.began = description, total, 0, monotonic()

    def step(self) -> None:
        self.done += 1

    def __str__(self) -> str:
        minutes, seconds = divmod(int(monotonic() - self.began), 60)
        if self.total:
            bar = "#" * min(BAR, BAR * self.done // self.total)
            steps = f"[{bar:-<{BAR}}] {self.done:,} of {self.total:,}, "
        else:
            steps = f"step {self.done:,}, " if self.done else ""
        return f"{self.description}: {steps}{minutes}:{seconds:02}"


@contextmanager
def _shown(work: _Work) -> Iterator[None]:
    """A thread keeps the line, since one step may be a long call of compiled code."""
    ended = Event()
    thread = Thread(target=_keep_line, args=(work, ended), daemon=True)
    try:
        thread.start()
        yield
    finally:
        ended.set()
        if thread.is_alive():
            thread.join()


def _keep_line(work: _Work, ended: Event) -> None:
    if ended.wait(PATIENCE) or _in_worker():
        return
    show = _notebook_line() if _in_notebook() else _terminal_line
    show(str(work))
    while not ended.wait(REFRESH):
        show(str(work))
    show("")


def _terminal_line(text: str) -> None:
    """The cursor returns to the start, so that whatever is printed next takes the line over."""
    width = shutil.get_terminal_size().columns - 1
    print(f"{text[:width]:{width}}", end="\r", file=sys.stderr, flush=True)


def _notebook_line() -> Callable[[str], None]:
    output = sys.modules["IPython.display"].display({"text/plain": ""}, raw=True, display_id=True)
    return lambda text: output.update({"text/plain": text}, raw=True)


def _in_notebook() -> bool:
    return "IPython.display" in sys.modules and hasattr(
        sys.modules["IPython"].get_ipython(), "kernel"
    )


def _in_worker() -> bool:
    """Workers share their parent's terminal, where it shows the progress of them all."""
    from multiprocessing import current_process

    return current_process().name != "MainProcess"
