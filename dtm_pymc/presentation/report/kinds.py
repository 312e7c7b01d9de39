"""What each kind of fit offers beyond the rest. No other part of the report asks for a type."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.models.base import Fit
from dtm_pymc.models.elo import EloFit
from dtm_pymc.models.mrf.fit import FieldFit
from dtm_pymc.models.rates import RatesFit
from dtm_pymc.models.thurstone import Thurstone, ThurstoneFit, ThurstonePosterior, ThurstoneResult
from dtm_pymc.presentation import plots
from dtm_pymc.presentation.plots.teams import spaced
from dtm_pymc.presentation.report.evidence import Evidence, Verdict
from dtm_pymc.presentation.report.glossary import PERSISTENCES, meanings_of
from dtm_pymc.presentation.report.page import Chart, Section
from dtm_pymc.presentation.report.words import duration, signed, small
from dtm_pymc.studies.drift import Drift, drift, persistence, with_breaks

MOST_ERROR = 0.1  # in a log-likelihood, against the 1.92 that decides a 95% interval
MOST_PARETO_K = 0.7
CONTENDERS = 200  # competitors among which the strongest is sought
MOST_PROFILED = 5000  # results; with more, standard errors serve as well and cost far less
MOST_CURVES = 4  # of profiles, each of which takes some twenty fits
MOST_DIAGNOSED = 4000  # abilities of a posterior, whose times are thinned to suit
DRAWS, DRAWN_TIMES = 500, 5


class _Thurstone(Evidence):
    fit: ThurstoneResult
    bars = "Bars are 95% intervals from quasi standard errors, which are made for comparisons."

    @property
    def meanings(self) -> Mapping[str, str]:
        ours = isinstance(self.fit.model, Thurstone)  # A user's own names may mean anything.
        return meanings_of(self.summary.index, self.fit.matches.clock) if ours else {}

    def chances_of_leading(self) -> pd.Series:
        teams = list(self.ranking.index[:CONTENDERS])
        return self.fit.rank_probabilities(teams=teams, seed=self.seed)[1]

    def _half_lives(self) -> list[Drift]:
        """One for each part of an ability that may drift, the slowest first."""
        if names := [name for name in PERSISTENCES if name in self.meanings]:
            return [drift(with_breaks(self.fit, name, self.summary)) for name in names]
        measured = persistence(self.fit, self.summary) if self.moving else None
        return [] if measured is None else [drift(measured)]

    def drift(self) -> Verdict:
        lives, clock = self._half_lives(), self.fit.matches.clock
        if not lives and (self.moving or self.meanings):
            return super().drift()
        if not (finite := [life for life in lives if np.isfinite(life.half_life)]):
            return "No sign of it", "The best fit has no drift from one match to the next."
        life = next((life for life in finite if np.isfinite(life.longest)), finite[0])
        subject = "one part of an ability" if len(lives) > 1 else "an ability"
        subject += ", counting the breaks between seasons," * ("gamma_break" in self.meanings)
        best = f"The half-life of {subject} is about {duration(life.half_life, clock)}"
        if np.isnan(life.longest):
            return "Not tested", f"{best}, but that has no interval here."
        if np.isinf(life.longest):
            return "Not clearly", f"{best}, but constant abilities are within the 95% interval too."
        ends = (duration(end, clock) for end in (life.shortest, life.longest))
        best += f" (95% interval {' to '.join(ends)})."
        if not self._drift_is_assumed:
            return "Yes", f"{best} In that time, half of a lead over the average fades."
        # Constant abilities are then out of reach, so ask whether they may outlast the history.
        clear = life.longest < np.ptp(self.fit.matches.counted.frame["time"])
        return "Yes" if clear else "Not clearly", f"{best} The prior assumes some drift."

    @property
    def _drift_is_assumed(self) -> bool:
        """Whether a prior bears on how fast abilities change."""
        return True


class _Estimated(_Thurstone):
    fit: ThurstoneFit

    @property
    def estimation(self) -> str:
        return f"It was fitted by {'penalised' if self.fit.penalised else 'maximum'} likelihood."

    @property
    def _profiled(self) -> bool:
        return len(self.fit.matches.counted) <= MOST_PROFILED

    @property
    def _drift_is_assumed(self) -> bool:
        with_priors = set(PERSISTENCES) & set(self.meanings) - set(self.fit.profiled)
        return self.fit.penalised or self.summary["se"][list(with_priors)].notna().any()

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self.fit.summary(profile=self._profiled)

    def about_parameters(self) -> tuple[str, list[Chart]]:
        lead, charts = self._likelihood(), []
        if self.summary["se"].hasnans:
            lead += " A parameter that is held fixed, or is on its boundary, has no error."
        if not self._profiled:
            return f"{lead} At this size, every interval comes from the standard error.", []
        with suppress(InputError):  # All were held fixed, or the fit has been updated since.
            caption = "The 95% interval is where the curve is above the dashed line."
            if len(names := self.fit.profiled) > MOST_CURVES:
                caption += f" These are the first {MOST_CURVES} of {len(names)} profiles."
            figure = plots.profiles(self.fit, names[:MOST_CURVES])
            charts = [Chart("Profile log-likelihoods", figure, caption)]
        return lead, charts

    def _likelihood(self) -> str:
        likelihood = self.fit.log_likelihood
        text = f"The log-likelihood is {signed(f'{likelihood.value:,.3f}')}"
        if not likelihood.se > 0:
            return f"{text}, {'approximately' if self.fit.method == 'factorised' else 'exactly'}."
        k = likelihood.pareto_k
        return (
            f"{text}, with a Monte Carlo standard error of {small(likelihood.se)}. Its "
            f"{likelihood.draws:,} GHK draws have an effective size of {likelihood.ess:,.0f}, and "
            + ("weights too even to have a tail." if np.isnan(k) else f"a Pareto k of {k:.2f}.")
        )

    def trust(self) -> Verdict:
        likelihood = self.fit.log_likelihood
        if self.fit.method == "factorised":
            detail = f"{self.noun.capitalize()}s are treated as independent, so intervals may be"
            return "It is approximate", f"{detail} too narrow. There is no simulation error."
        if not likelihood.se:
            return "Yes", "The likelihood is exact here, with no simulation error.", "good"
        detail = (
            f"The log-likelihood, {signed(f'{likelihood.value:,.2f}')}, has a simulation error of "
            f"{small(likelihood.se)}"
        )
        if (k := likelihood.pareto_k) > MOST_PARETO_K:
            doubt = f"but uneven weights (Pareto k {k:.2f}) make that figure unreliable"
        elif likelihood.se > MOST_ERROR:
            doubt = "enough to move an interval"
        else:
            return "Yes", f"{detail}, too small to change any conclusion.", "good"
        return "With care", f"{detail}, {doubt}. Fit again with more GHK draws.", "warning"

    def own_draws(self) -> Any:
        if self.fit.method != "ghk" or self.level:
            return None
        times = spaced(self.fit, DRAWN_TIMES)
        return self.fit.smooth(draws=DRAWS, seed=self.seed, teams=self.leaders, times=times)


class _Sampled(_Thurstone):
    fit: ThurstonePosterior
    estimation = "Its whole posterior was sampled."
    rests_on_draws = True

    def about_parameters(self) -> tuple[str, list[Chart]]:
        lead = "Posterior means and standard deviations, with equal-tailed 95% intervals."
        return lead, [Chart("Posteriors", plots.posteriors(self.fit))]

    def own_draws(self) -> Any:
        idata = self.fit.idata
        over_time = [
            v[0, 0].size for v in idata["posterior"].data_vars.values() if "time" in v.dims
        ]
        step = -(-sum(over_time) // MOST_DIAGNOSED)
        return idata.isel(time=slice(None, None, -step)) if step > 1 else idata


class _Field(Evidence):
    fit: FieldFit
    scale = "Ability is the expected goal difference against an average side on neutral ground."
    bars = "Bars are 95% intervals that take the learned tables as known."

    @property
    def meanings(self) -> Mapping[str, str]:
        return meanings_of(self.summary.index, self.fit.matches.clock)

    def drift(self) -> Verdict:
        stay = self.summary.loc["stay", "estimate"]
        detail = f"A {self.noun}'s state has a {stay:.1%} chance of lasting another week."
        return "Not tested", f"{detail} EM gives that no interval."

    def trust(self) -> Verdict:
        ends = self.fit.objective.ffill().iloc[-1]
        detail = "Belief propagation approximates the posterior, and EM finds a local maximum."
        if len(ends) > 1:
            detail += f" Its {len(ends)} starts ended within {np.ptp(ends):.2f} of each other."
        return "It is approximate", detail

    def learned(self) -> Section:
        fit = self.fit
        blocks = [
            Chart("Mean goals", plots.goals(fit), "Higher states are stronger.", half=True),
            Chart("Weekly changes of state, in percent", plots.transitions(fit), half=True),
            Chart("The path of EM", plots.em_path(fit), "The start that was kept is in colour."),
        ]
        lead = f"Each {self.noun}'s attack and defence move between hidden states."
        return Section("Learned tables", f"{lead} The states decide the goals.", blocks)


class _Elo(Evidence):
    @property
    def meanings(self) -> Mapping[str, str]:
        return meanings_of(self.summary.index, self.fit.matches.clock)

    def drift(self) -> Verdict:
        k = self.summary.loc["k", "estimate"]
        detail = f"Elo assumes so, and moves a rating by {k:.3f} times each result's surprise."
        return "Not tested", detail


class _Rates(Evidence):
    @property
    def meanings(self) -> Mapping[str, str]:
        return {"home": "Share of wins that are the host's", "draw": "Share of results drawn"}


_KINDS = {
    ThurstoneFit: _Estimated,
    ThurstonePosterior: _Sampled,
    FieldFit: _Field,
    EloFit: _Elo,
    RatesFit: _Rates,
}


def kind_of(fit: Fit) -> type[Evidence]:
    """The evidence that suits a fit. One of a class that is unknown here gets what any offers."""
    return next((_KINDS[base] for base in type(fit).__mro__ if base in _KINDS), Evidence)
