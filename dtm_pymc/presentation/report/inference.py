"""The sections about the model: what it estimated, how well it fits, and how it was computed."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.models.mrf.fit import FieldFit
from dtm_pymc.models.rates import RatesFit
from dtm_pymc.models.thurstone import ThurstoneFit, ThurstonePosterior
from dtm_pymc.presentation import plots
from dtm_pymc.presentation.report.evidence import Evidence
from dtm_pymc.presentation.report.page import Chart, Section, Table, Tabs
from dtm_pymc.presentation.report.words import listed, signed
from dtm_pymc.studies.checks import (
    BASELINE,
    FEWEST_RESULTS,
    MODEL,
    held_out,
    predictive_check,
    worst_variables,
)
from dtm_pymc.studies.scoring import Backtest

MEANINGS = {
    "home": "Home advantage",
    "draw": "Draw margin",
    "sigma": "Spread of abilities",
    "gamma": "Correlation across a {unit}",
    "gamma_break": "Correlation across a break",
    "sigma_home": "Spread of home advantages",
    "sigma_drift": "Spread of home advantage in time",
    "gamma_drift": "Its correlation across a {unit}",
    "newcomer": "Newcomers' mean ability",
    "sigma_newcomer": "Newcomers' spread",
    "noise": "Noise of a score difference",
    "k": "Step after a result",
    "goals": "A side's mean goals",
    "stay": "Chance that a state lasts a week",
    "draw_weight": "Weight on drawn scores",
    "transition_prior": "Prior weight on changes of state",
    "goal_prior": "Prior weight on goals",
}
ERA = re.compile(r"draw_\d+$")
DIAGNOSTICS = {
    "geweke_z": ("Geweke z", "z.2f"),
    "hw_stationary": ("H-W stationary", ""),
    "hw_start": ("H-W start", ",.0f"),
    "hw_p_value": ("H-W p", ""),
    "r_hat": ("R-hat", ""),
    "ess_bulk": ("Bulk ESS", ",.0f"),
    "ess_tail": ("Tail ESS", ",.0f"),
    "mcse_mean": ("MCSE", ".4f"),
    "passed": ("Passed", ""),
}
WORST, WORST_ROWS = 4, 12  # variables in the plots, and in the table


def parameters(evidence: Evidence) -> Section | None:
    fit = evidence.fit
    if evidence.summary.empty:
        return None
    charts, lead = [], ""
    if isinstance(fit, ThurstonePosterior):
        lead = "Posterior means and standard deviations, with equal-tailed 95% intervals."
        charts = [Chart("Posteriors", plots.posteriors(fit))]
    elif isinstance(fit, ThurstoneFit):
        lead = _likelihood(fit)
        caption = "The 95% interval is where the curve is above the dashed line."
        with suppress(InputError):  # All were held fixed, or the fit has been updated since.
            if evidence.profiled:
                charts = [Chart("Profile log-likelihoods", plots.profiles(fit), caption)]
    return Section("Parameters", lead, [_estimates(evidence), *charts])


def _estimates(evidence: Evidence) -> Table:
    names = {"estimate": "Estimate", "se": "Error", "lower": "2.5%", "upper": "97.5%"}
    table = evidence.summary.dropna(axis=1, how="all").rename(columns=names)
    unit = "round" if evidence.fit.matches.clock == "round" else "week"
    if isinstance(evidence.fit, RatesFit):  # It uses the same names for shares.
        return Table("Shares", table, "Draws among all results, and home wins among the others.")
    eras = {name: f"Draw margin from season {name[5:]}" for name in table.index if ERA.match(name)}
    widths = {name: "Width of a class of win" for name in table.index if name.startswith("width_")}
    meanings = eras | widths | {name: text.format(unit=unit) for name, text in MEANINGS.items()}
    table["Meaning"] = table.index.map(meanings)
    caption = ""
    if isinstance(evidence.fit, ThurstoneFit):
        if evidence.summary.isna().any(axis=None):
            caption = "A parameter that is held fixed, or is on its boundary, has no error. "
        if not evidence.profiled:
            caption += "At this size all intervals are Wald's; fit.summary() has profile ones."
    formats = dict.fromkeys(names.values(), "z.4f")
    return Table("Estimates", table.rename_axis("Parameter"), caption, formats=formats)


def _likelihood(fit: ThurstoneFit) -> str:
    likelihood = fit.log_likelihood
    text = f"The log-likelihood is {signed(f'{likelihood.value:,.3f}')}"
    if not likelihood.se > 0:
        return f"{text}, {'approximately' if fit.method == 'factorised' else 'exactly'}."
    k = likelihood.pareto_k
    return (
        f"{text}, with a Monte Carlo standard error of {likelihood.se:.2g}. Its "
        f"{likelihood.draws:,} GHK draws have an effective size of {likelihood.ess:,.0f}, and "
        + ("weights too even to have a tail." if np.isnan(k) else f"a Pareto k of {k:.2f}.")
    )


def field(evidence: Evidence) -> Section | None:
    if not isinstance(fit := evidence.fit, FieldFit):
        return None
    blocks: list[Chart | Table] = [
        Chart("Mean goals", plots.goals(fit), "Higher states are stronger.", half=True),
        Chart("Weekly changes of state, in percent", plots.transitions(fit), half=True),
        Chart("The path of EM", plots.em_path(fit), "The start that was kept is in colour."),
    ]
    lead = "Each team's attack and defence move between hidden states, which decide its goals."
    return Section("Learned tables", lead, blocks)


def checks(evidence: Evidence) -> Section | None:
    fit = evidence.fit
    if not evidence.checks:
        return None
    check = predictive_check(fit, seed=evidence.seed)
    odd = [name.lower() for name, p in check.table["p_value"].items() if p < 0.05]
    lead = "Simulated results resemble the real ones in every statistic checked."
    if odd:
        lead = f"The model misses on {listed(odd)}: under 5% of its simulations are so extreme."
    caption = f"The line is the real results. The bars are {check.method}"
    blocks = [Chart("Predictive checks", plots.predictive(check), caption, half=True)]
    if len(fit.matches.played) >= FEWEST_RESULTS:
        test = held_out(fit, seed=evidence.seed)
        size = test.scores["n"].iloc[0]
        figure = plots.calibration(test, MODEL)
        caption = (
            f"Forecasts of {size:,} held-out results, with parameters estimated from the "
            f"{'earlier ones' if evidence.timed else 'others'}. Good forecasts lie near the "
            "diagonal. Bars are 95% intervals."
        )
        blocks.append(Chart("Calibration", figure, caption, half=True))
        lead += f" {_skill(test)}"
    return Section("Checks", lead, blocks)


def _skill(test: Backtest) -> str:
    rps, gap = test.scores["rps"], test.differences(BASELINE).loc[MODEL]
    verdict = ", which is within chance" if gap["lower"] <= 0 <= gap["upper"] else ""
    return (
        f"On held-out results the ranked probability score is {rps[MODEL]:.4f}, against "
        f"{rps[BASELINE]:.4f} for base rates{verdict}. Lower is better."
    )


def diagnostics(evidence: Evidence) -> Section | None:
    if (diagnosis := evidence.diagnosis) is None:
        return None
    lead = diagnosis.verdict
    if isinstance(evidence.fit, ThurstoneFit) and evidence.given_draws is None:
        lead = f"This tests the smoother, on whose draws nothing above depends. {lead}"
    if diagnosis.table.empty:
        return Section("Diagnostics", lead, [])
    worst = worst_variables(evidence.draws, WORST, diagnosis.table)
    views = [
        ("Trace", plots.trace, "Chains that mix well overlap, and show no trend."),
        ("Rank", plots.rank, "Chains that agree stay near zero."),
        ("Effective size", plots.ess, "Each part of a distribution needs enough effective draws."),
    ]
    charts = [Chart(name, plot(worst), caption, broad=True) for name, plot, caption in views]
    blocks: list[Tabs | Table] = [Tabs("The worst variables", charts), _tests(diagnosis.table)]
    return Section("Diagnostics", lead, blocks)


def _tests(table: pd.DataFrame) -> Table:
    names = {column: name for column, (name, _) in DIAGNOSTICS.items()}
    shown = table.head(WORST_ROWS)[list(names)].rename(columns=names).rename_axis("Variable")
    caption = (
        f"The worst {len(shown)} of {len(table):,} variables, each at its worst chain. H-W is "
        "Heidelberger and Welch's test. Among many variables some look bad by chance, and the last "
        "column allows for that."
    )
    return Table("Convergence tests", shown, caption, formats=dict(DIAGNOSTICS.values()))
