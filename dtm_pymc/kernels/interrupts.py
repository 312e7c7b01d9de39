"""Calling compiled code so that Ctrl-C raises `KeyboardInterrupt`, promptly.

Compiled code never looks for a signal, and Numba crashes if one is handled while it hands back a
result. Only the main thread handles signals. So a quick call holds Ctrl-C back until it has
returned, and any other runs in a thread of its own while the main one waits.
"""

import _signal  # type: ignore[import-not-found]  # `signal` takes microseconds to wrap it in enums
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from signal import SIGINT
from threading import Thread, get_ident, main_thread
from time import perf_counter
from typing import Any

import numpy as np

QUICK = 0.03  # seconds. A call may take thirty times as long as its like did, and stop in one.

# Interrupted calls, which run on to their end unheeded, and the arrays that they may still write.
_abandoned: dict[Thread, list[np.ndarray]] = {}


class Interruptible:
    """Makes the calls of one function, and learns which sizes of argument it is quick on."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.quick: dict[int, bool] = {}

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if get_ident() != main_thread().ident:
            return self.function(*args, **kwargs)
        values = (*args, *kwargs.values())
        if _abandoned:
            _wait_for_arrays(values)
        size, began = _size(values).bit_length(), perf_counter()
        if self.quick.get(size):
            result = _holding_back(self.function, args, kwargs)
        else:
            result = _in_a_thread(self.function, args, kwargs)
        self.quick[size] = perf_counter() - began < QUICK
        return result


def _size(values: tuple[Any, ...]) -> int:
    """A measure of the work: the arrays' entries, times any whole numbers, such as draws."""
    entries, repeats = 1, 1
    for value in values:
        if type(value) is np.ndarray:
            entries += value.size
        elif isinstance(value, tuple):
            entries += _size(value)
        elif isinstance(value, (int, np.integer)):
            repeats *= int(value) or 1
    return entries * abs(repeats)


def _holding_back(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    handler, held = _signal.getsignal(SIGINT), {}  # type: ignore[var-annotated]
    if not callable(handler):
        return function(*args, **kwargs)
    _signal.signal(SIGINT, held.__setitem__)
    try:
        return function(*args, **kwargs)
    finally:
        _signal.signal(SIGINT, handler)
        if held:
            handler(*held.popitem())


def _in_a_thread(function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    outcome: Future[Any] = Future()

    def run() -> None:
        try:
            outcome.set_result(function(*args, **kwargs))
        except BaseException as error:
            outcome.set_exception(error)

    thread = Thread(target=run, daemon=True)
    _abandoned[thread] = list(_arrays((*args, *kwargs.values())))
    thread.start()
    while not outcome.done():
        wait([outcome], 0.1)  # on Windows, nothing interrupts a wait without a limit
    thread.join()
    del _abandoned[thread]
    return outcome.result()


def _wait_for_arrays(values: tuple[Any, ...]) -> None:
    """Let any abandoned call end that shares memory with these arguments."""
    for thread, used in list(_abandoned.items()):
        shared = any(np.may_share_memory(a, b) for a in _arrays(values) for b in used)
        while shared and thread.is_alive():
            thread.join(0.1)
        if not thread.is_alive():
            del _abandoned[thread]


def _arrays(values: tuple[Any, ...]) -> Iterator[np.ndarray]:
    for value in values:
        if isinstance(value, np.ndarray):
            yield value
        elif isinstance(value, tuple):
            yield from _arrays(value)
