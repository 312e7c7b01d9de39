"""The answers in plain words with which a page opens."""

import numpy as np

from dtm_pymc.models.mrf.fit import FieldFit
from dtm_pymc.models.thurstone import ThurstoneFit, ThurstonePosterior, ThurstoneResult
from dtm_pymc.presentation.report.evidence import Evidence
from dtm_pymc.presentation.report.page import Answer
from dtm_pymc.presentation.report.words import chance, duration, listed, signed
from dtm_pymc.studies.checks import drift
from dtm_pymc.studies.season import Season

MOST_ERROR = 0.1  # in a log-likelihood, against the 1.92 that decides a 95% interval
MOST_PARETO_K = 0.7
CONTENDERS = 200  # teams among which the strongest is sought


def strongest(evidence: Evidence) -> Answer:
    question, fit, ranking = "Who is strongest?", evidence.fit, evidence.ranking
    if evidence.level:
        return Answer(question, "No team stands out", "This fit rates every team the same.")
    first, second = ranking.index[:2]
    if isinstance(fit, ThurstoneResult):
        teams = list(ranking.index[:CONTENDERS])
        top = fit.rank_probabilities(teams=teams, seed=evidence.seed)[1]
        detail = (
            f"The chance that it is the strongest now is {chance(top[first])}. "
            f"Next comes {second}, with {chance(top[second])}."
        )
    else:
        ability = ranking["ability"]
        detail = f"It is rated {ability[first]:.2f}, and {second} next at {ability[second]:.2f}."
    if season := evidence.season:
        title = season.table["p_first"]
        detail += f" {title.idxmax()} is likeliest to finish first, at {chance(title.max())}."
    return Answer(question, first, detail)


def drifting(evidence: Evidence) -> Answer:
    question, fit, summary = "Do abilities drift?", evidence.fit, evidence.summary
    if not evidence.timed:
        return Answer(question, "Cannot tell", "The results have no order in time.")
    if isinstance(fit, FieldFit):
        stay = summary.loc["stay", "estimate"]
        detail = f"A team's state has a {stay:.1%} chance of lasting another week."
        return Answer(question, "Not tested", f"{detail} EM gives that no interval.")
    if "k" in summary.index:
        k = summary.loc["k", "estimate"]
        detail = f"Elo assumes so, and moves a rating by {k:.3f} times each result's surprise."
        return Answer(question, "Not tested", detail)
    if "gamma" not in summary.index:
        return Answer(question, "Not in this model", "It holds abilities constant over time.")
    return Answer(question, *_half_life(evidence))


def _half_life(evidence: Evidence) -> tuple[str, str]:
    life, clock = drift(evidence.summary), evidence.fit.matches.clock
    if np.isinf(life.half_life):
        return "No sign of it", "The fit has gamma at 1, which keeps abilities constant."
    subject = "an ability's slowest part" if "gamma_2" in evidence.summary.index else "an ability"
    best = f"The half-life of {subject} is about {duration(life.half_life, clock)}"
    if np.isnan(life.longest):
        return "Not tested", f"{best}, but gamma has no interval here."
    if np.isinf(life.longest):
        return "Not clearly", f"{best}, but constant abilities are within the 95% interval too."
    best += f" (95% interval {duration(life.shortest, clock)} to {duration(life.longest, clock)})."
    if isinstance(evidence.fit, ThurstonePosterior):
        # No posterior reaches gamma = 1, so ask whether it allows a half-life beyond the history.
        clear = life.longest < np.ptp(evidence.fit.matches.played.frame["time"])
        return "Yes" if clear else "Not clearly", f"{best} The prior assumes some drift."
    return "Yes", f"{best} In that time, a team expects to lose half its lead over the average."


def trusted(evidence: Evidence) -> Answer:
    question, fit = "Can the computation be trusted?", evidence.fit
    # A likelihood fit's figures do not rest on the draws that the page makes for itself.
    on_draws = isinstance(fit, ThurstonePosterior) or evidence.given_draws is not None
    if on_draws and (diagnosis := evidence.diagnosis):
        if diagnosis.passed:
            return Answer(question, "Yes", _briefly(evidence), "good")
        return Answer(question, "Not yet", diagnosis.verdict, "warning")
    if isinstance(fit, ThurstoneFit):
        return Answer(question, *_simulation(fit))  # type: ignore[arg-type]
    if isinstance(fit, FieldFit):
        ends = fit.objective.ffill().iloc[-1]
        detail = "Belief propagation approximates the posterior, and EM finds a local maximum."
        if len(ends) > 1:
            detail += f" Its {len(ends)} starts ended within {np.ptp(ends):.2f} of each other."
        return Answer(question, "It is approximate", detail)
    return Answer(question, "Yes", "Nothing in this fit is simulated or sampled.", "good")


def _briefly(evidence: Evidence) -> str:
    assert evidence.diagnosis
    table = evidence.diagnosis.table
    return (
        f"The chains agree on all {len(table):,} variables tested. The least effective size is "
        f"{table[['ess_bulk', 'ess_tail']].min(axis=None):,.0f}, and the largest R-hat "
        f"{table['r_hat'].max():.3f}."
    )


def _simulation(fit: ThurstoneFit) -> tuple[str, str, str]:
    likelihood = fit.log_likelihood
    if fit.method == "factorised":
        detail = "Competitors are treated as independent, so intervals may be too narrow."
        return "It is approximate", f"{detail} There is no simulation error.", "plain"
    if not likelihood.se:
        return "Yes", "The likelihood is exact here, with no simulation error.", "good"
    detail = (
        f"The log-likelihood, {signed(f'{likelihood.value:,.2f}')}, has a simulation error of "
        f"{likelihood.se:.2g}"
    )
    if likelihood.pareto_k > MOST_PARETO_K:
        doubt = f"uneven weights (Pareto k {likelihood.pareto_k:.2f}) make that figure unreliable"
        return "With care", f"{detail}, but {doubt}. Fit again with more draws.", "warning"
    if likelihood.se > MOST_ERROR:
        return "With care", f"{detail}, enough to move an interval. Take more draws.", "warning"
    return "Yes", f"{detail}, too small to change any conclusion.", "good"


def outcome(season: Season) -> list[Answer]:
    """Who finishes first, and who last."""
    answers = []
    for place in "first", "last":
        odds = season.table[f"p_{place}"].nlargest(3)
        rivals = [f"{team} ({chance(p)})" for team, p in odds.iloc[1:].items() if p]
        detail = "It does so in every simulation."
        if rivals:
            detail = f"Its chance is {chance(odds.iloc[0])}, ahead of {listed(rivals)}."
        answers.append(Answer(f"Who will finish {place}?", odds.index[0], detail))
    return answers
