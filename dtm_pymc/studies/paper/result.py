"""The outcome of `reproduce`."""

from dataclasses import dataclass
from html import escape

import pandas as pd

from dtm_pymc.models.thurstone import ThurstoneFit
from dtm_pymc.studies.paper.agreement import agreement, differences


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction:
    """The paper's football figures beside ours, in columns ``x_paper`` and ``x_ours``.

    Attributes
    ----------
    league, static, dynamic
        The three parts of Table 2, by team.
    estimates, likelihoods
        By model.
    tests
        The two bootstrap tests.
    forecasts, brier
        Table 4, and its total Brier score against the baselines.
    in_the_text
        Kendall's tau, the share of points won at home, and other single figures.
    sampler
        Diagnostics of the Metropolis-Hastings draws of each team's mean ability.
    growing
        The refits of Figure 1, as `growing_fits` gives them.
    fit
        The dynamic model, from which Figures 2 and 4 are drawn.
    remarks
        On the data and the run. `notes` adds the differences.
    """

    league: pd.DataFrame
    static: pd.DataFrame
    dynamic: pd.DataFrame
    estimates: pd.DataFrame
    likelihoods: pd.DataFrame
    tests: pd.DataFrame
    forecasts: pd.DataFrame
    brier: pd.DataFrame
    in_the_text: pd.DataFrame
    sampler: pd.DataFrame
    growing: pd.DataFrame
    fit: ThurstoneFit
    remarks: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was run, where the figures differ, and why if that is known."""
        return (*self.remarks, *differences(self))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every comparison by its title, rounded for reading."""
        tables = {
            "Agreement with the printed figures": agreement(self),
            "Table 2: points, and the share won at home": self.league,
            "Table 2: the static model": self.static,
            "Table 2: the dynamic model": self.dynamic,
            "Estimates": self.estimates,
            "Log-likelihoods": self.likelihoods,
            "Bootstrap tests": self.tests,
            "Table 4: forecasts of round 29": self.forecasts,
            "Total Brier scores of round 29": self.brier,
            "Figures in the text": self.in_the_text,
            "The sampler: Geweke's and Heidelberger and Welch's tests": self.sampler,
        }
        return {title: table.round(4) for title, table in tables.items()}

    def __repr__(self) -> str:
        tables = (f"{title}\n{t.to_string(na_rep='')}" for title, t in self.tables.items())
        return "\n\n".join(["\n".join(self.notes), *tables])

    def _repr_html_(self) -> str:
        notes = (f"<p>{escape(note)}</p>" for note in self.notes)
        tables = (f"<h4>{title}</h4>{t.to_html(na_rep='')}" for title, t in self.tables.items())
        return f"<div>{''.join([*notes, *tables])}</div>"
