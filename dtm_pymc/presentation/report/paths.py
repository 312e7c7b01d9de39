"""The section on abilities over time, which holds a path for every competitor."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from dtm_pymc.models.intervals import Z
from dtm_pymc.models.schedule import MAX_CELLS, presence
from dtm_pymc.presentation.plots import style
from dtm_pymc.presentation.plots.teams import MOST_TIMES, path_axes, paths_of, spaced
from dtm_pymc.presentation.report.evidence import Evidence
from dtm_pymc.presentation.report.page import Chart, Chooser, Section, Tabs, rounded

ALL_POINTS = 250_000  # on the paths of all but the leaders, over every view
FEWEST_TIMES = 8
MOST_CONTEXTS = 8  # with paths of their own


def label(evidence: Evidence) -> str:
    """That of the section's chooser, or nothing if abilities have no paths."""
    return f"a {evidence.noun}" if evidence.has_paths else ""


def paths(evidence: Evidence) -> Section | None:
    if not label(evidence):
        return None
    fit, leaders, views = evidence.fit, evidence.leaders, _views(evidence)
    names = list(evidence.everyone.index)
    groups = [(leaders, spaced(fit))]
    if others := names[len(leaders) :]:
        groups.append((others, _times_for(evidence, len(views))))
    charts = []
    for title, caption, part, options in views:
        found = [paths_of(fit, teams, times, part, **options) for teams, times in groups]
        charts.append(Chart(title, path_axes(fit, part), caption, series=_series(found)))

    lead = f"Choose the {evidence.noun}s to compare."
    if len(groups[-1][1]) < len(groups[0][1]):
        lead += f" Beyond the strongest {len(leaders)}, paths join {len(groups[1][1])} times."
    chooser = Chooser(label(evidence), names, [0, 1, 2][: len(names)])
    return Section("Ability over time", lead, [Tabs("", charts)], chooser)


class View(NamedTuple):
    """A tab, and what it asks of `paths_of`."""

    title: str
    caption: str
    part: str = "mean"
    options: Mapping[str, Any] = {}


def _views(evidence: Evidence) -> list[View]:
    if not evidence.uncertain:
        return [View("Ratings", "Each rating uses earlier results only.")]
    hindsight = "Each point uses all results, earlier and later. Bands are 95% intervals."
    live = "Each point uses the results up to then, with parameters from the whole history."
    views = [
        View("With hindsight", hindsight),
        View("As known at the time", live, options={"filtered": True}),
    ]
    if not evidence.moving:  # Flat lines make a dull opening.
        views.reverse()
    views += [
        View(p.capitalize(), "Higher is better, and 0 is average.", p) for p in evidence.parts
    ]
    contexts = list(evidence.contexts.items())[:MOST_CONTEXTS]
    return views + [View(title, hindsight, options={"context": name}) for name, title in contexts]


def _times_for(evidence: Evidence, views: int) -> np.ndarray:
    """As many times as the page has room for. A season that one did not play takes none."""
    matches = evidence.fit.matches
    time = matches.counted.frame["time"]
    span = np.linspace(time.min(), time.max(), FEWEST_TIMES)
    present = presence(matches, span).sum(axis=0).mean()
    room = min(ALL_POINTS / (views * present), MAX_CELLS / 10 / len(matches.teams))
    return spaced(evidence.fit, int(np.clip(room, FEWEST_TIMES, MOST_TIMES)))


def _series(groups: Sequence[xr.Dataset]) -> dict[str, Any]:
    """Each group's times; and for each name, its group, its path and the reach of its band."""
    lines: list[Any] = []
    for number, group in enumerate(groups):
        banded = group["sd"].notnull().any()
        reach = rounded(Z * group["sd"], 100) if banded else [None] * group.sizes["team"]
        lines += [[number, *line] for line in zip(rounded(group["mean"]), reach, strict=True)]
    return {"times": [style.times_of(g.indexes["time"]).tolist() for g in groups], "paths": lines}
