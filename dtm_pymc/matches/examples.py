"""The results that come with the package."""

from pathlib import Path
from typing import Any

from dtm_pymc.errors import InputError
from dtm_pymc.matches.history import Matches
from dtm_pymc.matches.read import read_matches

_REAL = "bundesliga", "bundesliga-1996", "bundesliga-2005", "icehockey"
_SIMULATED = "arena", "basketball", "divisions", "doubles", "football", "tennis"
EXAMPLES = (*_REAL, *(f"simulated-{name}" for name in _SIMULATED))

# A wheel carries the folder inside the package; a checkout has it beside the package.
_PACKAGE = Path(__file__).parents[1]
_FOLDER = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"


def example(name: str, **options: Any) -> Matches:
    """Read one of the example histories.

    Parameters
    ----------
    name
        Real results: ``"bundesliga-2005"`` or ``"bundesliga-1996"`` (one season each),
        ``"bundesliga"`` (1963 to 2008) or ``"icehockey"``. Invented ones: ``"simulated-"`` followed
        by ``arena``, ``basketball``, ``divisions``, ``doubles``, ``football`` or ``tennis``.
    **options
        Passed to `read_matches`.

    Examples
    --------
    >>> len(example("bundesliga-2005", time="round"))
    306
    """
    if name not in EXAMPLES:
        raise InputError(f"There is no example {name!r}; choose from {', '.join(EXAMPLES)}.")
    return read_matches(_FOLDER / f"{name}.csv", **options)
