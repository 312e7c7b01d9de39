"""Who has a path of a process, other than each team."""

import numpy as np

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Ints
from dtm_pymc.models.thurstone.declaration import columns
from dtm_pymc.models.thurstone.declaration.facts import Facts
from dtm_pymc.models.thurstone.declaration.table import Table


def members(table: Table, facts: Facts, scope: str) -> tuple[Ints | None, list[str]]:
    """Each match's path, and the paths' labels. A missing value has a path of its own."""
    if scope == "team":
        return None, []
    if scope == "match":
        return np.arange(len(table)), []
    if scope == "league" or (scope == "division" and not facts.divisions):
        return np.zeros(len(table), dtype=np.int64), []
    if scope == "division":
        (codes, _), labels = table.divisions
    else:
        columns.category(table, scope)
        codes, labels = table.labels(scope)
        old = {labels[i] for i in np.unique(codes[: table.past]) if i >= 0}
        spelt = {label.casefold(): label for label in old}
        for new in sorted({*labels} - old):
            if usual := spelt.get(new.casefold()):
                raise InputError(f"{scope!r} has {new!r}, which the results spell {usual!r}.")
    return codes % (len(labels) + 1), labels
