"""What the reader has to tell the user."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from dtm_pymc.errors import InputError
from dtm_pymc.matches.cells import text

_QUOTED = 20  # rows for each reason


@dataclass
class Log:
    """The remarks gathered during one reading. `Record` explains the fields that it shares."""

    columns: dict[str, str] = field(default_factory=dict)
    set_aside: Counter[str] = field(default_factory=Counter)
    dayfirst: bool | None = None
    season_lag: int | None = None
    encodings: set[str] = field(default_factory=set)
    left_out: list[str] = field(default_factory=list)
    unordered: bool = False
    lineups: bool = False
    _remarks: dict[str, tuple[str, int]] = field(default_factory=dict)
    _prefix: str = ""

    @property
    def notes(self) -> tuple[str, ...]:
        """A sentence for each remark, however many rows and tables it applies to."""
        notes = []
        for remark, (where, count) in self._remarks.items():
            others = f" and {count - 1:,} more" if count > 1 else ""
            notes.append(f"{where}{others}: {remark}" if count else where + remark)
        return tuple(notes)

    def note(self, sentence: str) -> None:
        """Add a note on the whole of what is being read."""
        self._remarks.setdefault(sentence, (self._prefix, 0))

    def note_rows(self, index: pd.Index, rows: ArrayLike, remark: str) -> None:
        """Add a note on the rows in a mask, if there are any."""
        if count := int(np.count_nonzero(rows)):
            first = self._prefix + place(index[np.argmax(rows)])
            where, earlier = self._remarks.get(f"{remark}.", (first, 0))
            self._remarks[f"{remark}."] = where, earlier + count

    def put_aside(self, table: pd.DataFrame, rows: ArrayLike, reason: str) -> None:
        """Record that the rows in a mask are left out, and quote the first few."""
        if len(found := np.flatnonzero(rows)):
            quoted = table.iloc[found[: max(0, _QUOTED - self.set_aside[reason])]]
            for label, *cells in quoted.astype(object).fillna("").itertuples():
                line = ", ".join(map(text, cells))[:200]
                self.left_out.append(f"{self._prefix}{place(label)} ({reason}): {line}")
            self.set_aside[reason] += len(found)
            self.note_rows(table.index, rows, f"set aside ({reason})")

    @contextmanager
    def within(self, name: str) -> Iterator[None]:
        """Put a table's name before the notes and errors that arise from it."""
        self._prefix = f"{name}: "
        try:
            yield
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        self._prefix = ""


def place(label: Any) -> str:
    """A row's number, or its table and number, in words."""
    return f"{label[0]}: row {label[1]}" if isinstance(label, tuple) else f"row {label}"


def refuse(index: pd.Index, rows: ArrayLike, cause: str) -> None:
    """Raise an error about the first row in a mask, if there is one."""
    if np.any(rows):
        raise InputError(f"{place(index[np.argmax(rows)])} {cause}.")


def listing(items: Sequence[str], most: int = 5) -> str:
    """The first few items, and how many are left."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest
