"""The step from a command's arguments to its `Job`, which brings pandas and the models along."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dtm_pymc.presentation.cli.job import Job


def start_job(arguments: dict[str, Any], *suffixes: str) -> Job:
    """``suffixes`` are those of the files that the command can write."""
    from dtm_pymc.presentation.cli.job import Job

    return Job(arguments, suffixes or (".csv", ".xlsx", ".json", ".nc"))
