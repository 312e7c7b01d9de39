"""Where our figures differ from the printed ones, and what is known about why."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from dtm_pymc.models.base import PROBABILITIES
from dtm_pymc.studies.paper import published
from dtm_pymc.studies.paper.tables import proportions

if TYPE_CHECKING:
    from dtm_pymc.studies.paper.result import Reproduction


class Group(NamedTuple):
    """Columns that are printed to the same precision and differ, if they do, for one reason."""

    table: pd.DataFrame
    columns: list[str]
    decimals: int
    reason: str = ""

    def gaps(self) -> pd.Series:
        """Ours less the paper's, for every printed figure, indexed by a phrase that names it."""
        table = self.table
        rows = [" / ".join(np.atleast_1d(label)) for label in table.index]
        gaps = {
            f"{row}, {x}": gap
            for x in self.columns
            for row, gap in zip(rows, table[f"{x}_ours"] - table[f"{x}_paper"], strict=True)
        }
        return pd.Series(gaps).dropna()


def agreement(result: Reproduction) -> pd.DataFrame:
    """For each group: its size, how many of ours round to the printed figure, and the worst."""
    rows = {}
    for name, group in _groups(result).items():
        gaps = group.gaps()
        same = gaps.abs() <= 0.5 * 10.0**-group.decimals
        worst = gaps.abs().idxmax()
        rows[name] = len(gaps), same.sum(), gaps[worst], "" if same.all() else worst
    columns = ["printed", "same", "largest_gap", "where"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("figures")


def differences(result: Reproduction) -> Iterator[str]:
    """A sentence or two on each group of figures that is not as printed."""
    table, groups = agreement(result), _groups(result)
    same = table["same"] == table["printed"]
    yield f"The same to every printed digit: {'; '.join(table.index[same]) or 'nothing'}."
    for name, row in table[~same].iterrows():
        group = groups[name]
        yield (
            f"{name}: {row['printed'] - row['same']} of {row['printed']} differ, by at most "
            f"{abs(row['largest_gap']):.{group.decimals and group.decimals + 1}f} "
            f"({row['where']}). {group.reason}"
        ).strip()


def _groups(result: Reproduction) -> dict[str, Group]:
    estimates, ability = result.estimates, ["ability", "qse"]
    static = estimates.index.get_level_values("model") == "static"
    forecast = list(published.FORECASTS.columns)
    sampled = "The paper's come from its sampler at its own estimates; ours are not sampled."
    inherited = "The paper's come from its own estimates and sampled abilities after round 28."
    return {
        "Points": Group(result.league, ["points"], 0),
        "Shares of points at home": Group(result.league, ["home_share"], 2),
        "Static abilities": Group(result.static, ability, 3),
        "Static ranks": Group(result.static, ["rank"], 0),
        "Static home effect": Group(estimates[static], ["estimate", "se"], 3),
        "Dynamic abilities": Group(result.dynamic, ability, 3, sampled),
        "Dynamic ranks": Group(result.dynamic, ["rank"], 0, _on_ranks(result.dynamic)),
        "Estimates": Group(estimates[~static], ["estimate", "se"], 2, _on_estimates(estimates)),
        "Log-likelihoods": Group(
            result.likelihoods, ["maximum"], 2, _on_likelihoods(result.likelihoods)
        ),
        "Bootstrap p-values": Group(result.tests, ["p_value"], 2, _on_tests(result.tests)),
        "Forecasts": Group(result.forecasts, forecast, 2, inherited),
        "Brier totals and baselines": Group(result.brier, forecast, 2, _on_baselines(result)),
        "Figures in the text": Group(result.in_the_text, ["value"], 2),
    }


def _on_ranks(table: pd.DataFrame) -> str:
    in_order = table.sort_values("rank_ours")["ability_paper"]
    overturned = (in_order - in_order.cummin()).max()
    return f"The teams that change places are within {overturned:.3f} of each other in the paper."


def _on_estimates(table: pd.DataFrame) -> str:
    distance = ((table["estimate_ours"] - table["estimate_paper"]) / table["se_ours"]).abs().max()
    return (
        f"No estimate is further off than {distance:.2f} of its standard error. "
        "The paper maximised a noisier simulation of the likelihood."
    )


def _on_likelihoods(table: pd.DataFrame) -> str:
    excess = table["maximum_paper"] - table["at_printed_estimates"]
    return (
        f"The printed values exceed the log-likelihood at the printed estimates by "
        f"{excess.min():.2f} to {excess.max():.2f}. Our Monte Carlo error is at most "
        f"{table['mc_error'].max():.4f}, and that of the paper's plain GHK with 2,000 draws is "
        f"about {table['mc_error_plain_ghk'].mean():.2f}. The cause of the rest is not known."
    )


def _on_tests(table: pd.DataFrame) -> str:
    p = table["p_value_paper"]
    theirs = np.sqrt(p * (1 - p) / published.REPLICATES).max()
    agree = ((p < 0.05) == (table["p_value_ours"] < 0.05)).all()
    at_printed = " and ".join(f"{x:.2f}" for x in table["p_at_printed_statistic"])
    return (
        f"The paper's statistics come from its log-likelihoods; at those, our replicates give "
        f"{at_printed}. Monte Carlo errors are up to {table['mc_error'].max():.3f} here and "
        f"{theirs:.3f} there. At 5% the conclusions {'are the same' if agree else 'differ'}."
    )


def _on_baselines(result: Reproduction) -> str:
    printed = published.BRIER.loc["earlier proportions", PROBABILITIES].to_numpy()
    season = proportions(result.fit.matches)
    if not np.allclose(season.round(2), printed):
        return ""
    return (
        "The printed proportions are said to be those of the first 28 rounds, and match the whole "
        f"season's: {', '.join(f'{p:.3f}' for p in season)}."
    )
