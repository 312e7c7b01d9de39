"""The section on abilities over time, which holds a path for every competitor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from dtm_pymc.models.intervals import Z
from dtm_pymc.models.schedule import MAX_CELLS, presence
from dtm_pymc.presentation.plots import style
from dtm_pymc.presentation.plots.teams import MOST_TIMES, PARTS, path_axes, spaced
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
    names = list(dict.fromkeys([*evidence.ranking.index, *fit.matches.teams]))
    parts = [part for part in PARTS if part in evidence.leading_paths]
    groups = [(leaders, spaced(fit))]
    if others := names[len(leaders) :]:
        groups.append((others, _times_for(evidence, len(views) + len(parts))))
    charts, extras = [], []
    for title, caption, options in views:
        found = [fit.abilities(teams, times, **options) for teams, times in groups]
        charts.append(Chart(title, path_axes(fit), caption, series=_series(found, "mean")))
        for part in [] if options else parts:
            caption = f"Higher is better, and 0 is the {part} of an average {evidence.noun}."
            figure, series = path_axes(fit, part), _series(found, part)
            extras.append(Chart(part.capitalize(), figure, caption, series=series))

    lead = f"Choose the {evidence.noun}s to compare."
    if len(groups[-1][1]) < len(groups[0][1]):
        lead += f" Beyond the strongest {len(leaders)}, paths join {len(groups[1][1])} times."
    chooser = Chooser(label(evidence), names, [0, 1, 2][: len(names)])
    return Section("Ability over time", lead, [Tabs("", charts + extras)], chooser)


def _views(evidence: Evidence) -> list[tuple[str, str, dict[str, Any]]]:
    """Each view's title and caption, and what it asks of ``abilities``."""
    if not evidence.uncertain:
        return [("Ratings", "Each rating uses earlier results only.", {})]
    hindsight = "Each point uses all results, earlier and later. Bands are 95% intervals."
    live = "Each point uses the results up to then, with parameters from the whole history."
    contexts = evidence.fit.contexts if len(evidence.fit.contexts) <= MOST_CONTEXTS else ()
    views = [("With hindsight", hindsight, {}), ("As known at the time", live, {"filtered": True})]
    views = views if evidence.moving else views[::-1]  # Flat lines make a dull opening.
    return views + [(str(name), hindsight, {"context": name}) for name in contexts]


def _times_for(evidence: Evidence, views: int) -> np.ndarray:
    """As many times as the page has room for. A season that one did not play takes none."""
    matches = evidence.fit.matches
    time = matches.counted.frame["time"]
    span = np.linspace(time.min(), time.max(), FEWEST_TIMES)
    present = presence(matches, span).sum(axis=0).mean()
    room = min(ALL_POINTS / (views * present), MAX_CELLS / 10 / len(matches.teams))
    return spaced(evidence.fit, int(np.clip(room, FEWEST_TIMES, MOST_TIMES)))


def _series(groups: Sequence[xr.Dataset], part: str) -> dict[str, Any]:
    """Each group's times; and for each name, its group, its path and the reach of its band."""
    lines: list[Any] = []
    for number, group in enumerate(groups):
        banded = part == "mean" and group["sd"].notnull().any()
        reach = rounded(Z * group["sd"], 100) if banded else [None] * group.sizes["team"]
        lines += [[number, *line] for line in zip(rounded(group[part]), reach, strict=True)]
    return {"times": [style.times_of(g.indexes["time"]).tolist() for g in groups], "paths": lines}
