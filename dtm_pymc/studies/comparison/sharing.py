"""Sharing a backtest's runs among processes. Who does a run changes nothing in it."""

import signal
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing import current_process
from threading import Event, Lock, Thread
from typing import Any

from joblib import Parallel, cpu_count, delayed, effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor

from dtm_pymc.progress import working
from dtm_pymc.studies.walking import Run

PATIENCE = 2.0  # seconds of work before a second process is worth starting


def complete(runs: Sequence[Run], jobs: int | None) -> list[Any]:
    """Every run's forecasts, by joblib's workers if ``jobs`` or its settings ask for any.

    Otherwise they are made here, and a second process joins in if that takes long.
    """
    done: dict[int, Any] = {}
    with working("Backtest", sum(len(run.parts) for run in runs)) as step:

        def record(i: int, forecasts: Any) -> None:
            done[i] = forecasts
            for _ in runs[i].parts:
                step()

        if effective_n_jobs(jobs) > 1:
            work = Parallel(jobs, return_as="generator")(delayed(r.forecast)() for r in runs)
            for i, forecasts in enumerate(work):
                record(i, forecasts)
        elif jobs is None and cpu_count() > 1 and current_process().name == "MainProcess":
            # The helper can take only some runs, so the others are done first.
            waiting = deque(sorted(range(len(runs)), key=lambda i: runs[i].portable))
            with _Helper(runs, waiting, record) as helper:
                while (mine := helper.next_here()) is not None:
                    done[mine] = runs[mine].forecast(step)
        # Whatever the helper failed at is done again here, where its error belongs.
        return [done[i] if i in done else run.forecast(step) for i, run in enumerate(runs)]


class _Helper:
    """A second process, which starts late and takes runs from the back of the queue."""

    def __init__(
        self, runs: Sequence[Run], waiting: deque[int], record: Callable[[int, Any], None]
    ) -> None:
        self.runs, self.waiting, self.record = runs, waiting, record
        self.lock, self.ended, self.idle = Lock(), Event(), Event()
        self.process: Any = None

    def __enter__(self) -> _Helper:
        self.idle.set()
        Thread(target=self._work, daemon=True).start()
        return self

    def __exit__(self, error: Any, *_: Any) -> None:
        try:
            while error is None and not self.idle.wait(0.1):
                pass
        finally:
            with self.lock:
                self.ended.set()
                if self.process is not None:
                    self.process.shutdown(kill_workers=True)

    def next_here(self) -> int | None:
        with self.lock:
            return self.waiting.popleft() if self.waiting else None

    def _has_work(self) -> bool:
        return (
            not self.ended.is_set() and bool(self.waiting) and self.runs[self.waiting[-1]].portable
        )

    def _work(self) -> None:
        self.ended.wait(PATIENCE)
        with suppress(Exception):
            with self.lock:
                if not self._has_work():
                    return
                self.process = ProcessPoolExecutor(
                    1, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN)
                )
                ready = self.process.submit(
                    _load, type(self.runs[self.waiting[-1]].model).__module__
                )
            ready.result()  # No run should wait for imports.
            while True:
                with self.lock:
                    if not self._has_work():
                        return
                    self.idle.clear()
                    i = self.waiting.pop()
                try:
                    self.record(i, self.process.submit(self.runs[i].forecast).result())
                finally:
                    self.idle.set()


def _load(module: str) -> None:
    import_module(module)
