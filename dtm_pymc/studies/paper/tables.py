"""Our figures, each set beside the printed one."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from dtm_pymc.matches import Matches
from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.models.intervals import Z
from dtm_pymc.models.thurstone import Thurstone, ThurstoneFit
from dtm_pymc.studies.bootstrap import bootstrap_test
from dtm_pymc.studies.paper import published
from dtm_pymc.studies.table import home_share, kendall_tau, league_table

type Fits = Mapping[str, ThurstoneFit]

_OUTCOMES = ["home", "draw", "away"]


def beside(paper: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    """The paper's rows, with each column ``x`` as ``x_paper`` and ``x_ours``."""
    sides = {"paper": paper, "ours": ours.reindex(paper.index)}
    return pd.DataFrame({f"{x}_{side}": table[x] for x in paper for side, table in sides.items()})


def league(matches: Matches) -> pd.DataFrame:
    return beside(published.LEAGUE, league_table(matches).join(home_share(matches)))


def estimates(fits: Fits) -> pd.DataFrame:
    ours = pd.concat({name: fit.summary(profile=False) for name, fit in fits.items()})
    return beside(published.ESTIMATES, ours)


def likelihoods(fits: Fits, seed: int) -> pd.DataFrame:
    """The maxima; our value at the printed estimates; and the error of either simulator."""
    rows = {}
    for name in published.LIKELIHOODS.index:
        fit, printed = fits[name], published.ESTIMATES.loc[name, "estimate"].to_dict()
        tilted, plain = (
            fit.model.log_likelihood(fit.matches, printed, seed=seed, tilt=tilt)
            for tilt in (True, False)
        )
        rows[name] = fit.log_likelihood.value, tilted.value, fit.log_likelihood.se, plain.se
    columns = ["maximum", "at_printed_estimates", "mc_error", "mc_error_plain_ghk"]
    ours = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
    return beside(published.LIKELIHOODS, ours).join(ours[columns[1:]])


def tests(matches: Matches, replicates: int, seed: int, jobs: int | None) -> pd.DataFrame:
    """Both bootstrap tests, and what our replicates make of the paper's statistics."""
    maxima, rows = published.LIKELIHOODS["maximum"], []
    for null, alternative in published.TESTS.index:
        test = bootstrap_test(
            null, alternative, matches, replicates=replicates, seed=seed, jobs=jobs
        )
        printed = replace(test, statistic=2 * (maxima[alternative] - maxima[null]))
        rows.append((printed.statistic, test.statistic, test.p_value, test.se, printed.p_value))
    columns = ["printed", "statistic", "p_value", "mc_error", "p_at_printed_statistic"]
    ours = pd.DataFrame(rows, published.TESTS.index, columns)
    paper = published.TESTS.assign(statistic=ours["printed"])[["statistic", "p_value"]]
    return beside(paper, ours).join(ours[columns[3:]])


def forecasts(model: Thurstone, matches: Matches, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Table 4, and its total Brier score against the baselines.

    The matches are found by their teams, so that a file without rounds will do.
    """
    frame, pairs = matches.frame, published.FORECASTS.index
    week = matches.select(pd.MultiIndex.from_frame(frame[["home", "away"]]).get_indexer(pairs))
    earlier = matches.select(frame["time"] < week.frame["time"].min())
    ours = model.fit(earlier, seed=seed).forecast(week, plug_in=True)[PROBABILITIES].set_axis(pairs)
    outcome = week.frame["outcome"].to_numpy(str)
    happened = outcome[:, None] == _OUTCOMES
    ours["brier"] = ((ours - happened) ** 2).sum(axis=1)

    totals = [
        [np.nan, np.nan, np.nan, ours["brier"].sum()],
        *([*p, ((p - happened) ** 2).sum()] for p in (proportions(earlier), np.full(3, 1 / 3))),
    ]
    table = beside(published.FORECASTS, ours)
    table.insert(0, "outcome", outcome)
    return table, beside(published.BRIER, pd.DataFrame(totals, published.BRIER.index, ours.columns))


def proportions(matches: Matches) -> np.ndarray:
    """The shares of home wins, draws and away wins."""
    return matches.frame["outcome"].value_counts(normalize=True)[_OUTCOMES].to_numpy()


def in_the_text(matches: Matches, static: pd.DataFrame, dynamic: pd.DataFrame) -> pd.DataFrame:
    """The figures of the running text, given the two rankings."""
    share, sides = home_share(matches), matches.frame[["home", "away"]].to_numpy()
    share_a_team = (sides[:, None, :, None] == sides[None, :, None, :]).any(axis=(2, 3))
    values = [
        kendall_tau(static, league_table(matches)["points"]),
        share.mean(),
        share.min(),
        share.max(),
        1 - share_a_team.mean(),
        (dynamic["ability"] > Z * dynamic["qse"]).sum(),
    ]
    paper = published.IN_THE_TEXT
    return beside(paper, pd.DataFrame({"value": values}, paper.index))
