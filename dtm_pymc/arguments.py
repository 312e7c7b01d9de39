"""Checks on the arguments that users pass."""

from typing import Any

import numpy as np

from dtm_pymc.errors import InputError


def require_one_of(name: str, value: Any, allowed: tuple[Any, ...]) -> None:
    """Refuse an option's value unless it is among those allowed."""
    plain = value.item() if isinstance(value, np.generic) else value
    if not any(type(plain) is type(option) and plain == option for option in allowed):
        raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}.")


def require_flag(name: str, value: Any) -> None:
    """Refuse anything but True or False, since text such as "no" would pass for True."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")


def require_count(name: str, value: Any, least: int = 1) -> None:
    """Refuse anything but a whole number of at least ``least``."""
    if not hasattr(value, "__index__") or not least <= value < 2**63:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_jobs(jobs: Any) -> None:
    """Refuse anything that joblib would not take for a number of workers."""
    if jobs is not None and (isinstance(jobs, bool) or not hasattr(jobs, "__index__") or not jobs):
        raise InputError(f"jobs must be a number of workers, or -1 for every core, not {jobs!r}.")


def by_name(name: str, values: Any) -> dict[str, Any]:
    """An argument that gives something for each of some parameters, as a dictionary."""
    if values is not None and not hasattr(values, "items"):
        raise InputError(f"{name} must be a dictionary by parameter name, not {values!r}.")
    return {} if values is None else dict(values.items())
