"""The paper's analysis of Serie A, from start to finish."""

from typing import cast

from dtm_pymc.arguments import require_count
from dtm_pymc.matches import Source
from dtm_pymc.models.names import model
from dtm_pymc.models.thurstone import ThurstoneFit
from dtm_pymc.studies.diagnostics.series import FEWEST_DRAWS
from dtm_pymc.studies.growing import growing_fits
from dtm_pymc.studies.paper import published, tables
from dtm_pymc.studies.paper.result import Reproduction
from dtm_pymc.studies.paper.sampler import run_sampler
from dtm_pymc.studies.paper.season import serie_a

_CLOCKS = {
    "round": "Time is counted in rounds, as in the paper.",
    "date": "These results have dates but no rounds, so the models use calendar time, in weeks. "
    "The paper counts rounds, which adds to every difference in the dynamic models.",
}


def reproduce(
    source: Source,
    *,
    replicates: int = published.REPLICATES,
    draws: int = published.DRAWS,
    seed: int = 0,
    jobs: int | None = -1,
) -> Reproduction:
    """Set every football figure of Cattelan, Varin and Firth (2010) beside our own.

    Parameters
    ----------
    source
        The results of Serie A 2008-09, with rounds or else dates. Any other season is refused.
    replicates
        Of each bootstrap test.
    draws
        Kept by the Metropolis-Hastings sampler, after it discards a quarter as many.
    jobs
        Workers for the bootstrap; by default one for each core. The result does not depend on them.

    Examples
    --------
    >>> reproduce("serie_a_2008.csv").tables["Estimates"]
    """
    require_count("replicates", replicates)
    require_count("draws", draws, FEWEST_DRAWS)
    matches = serie_a(source)
    fits = {
        name: cast(ThurstoneFit, model(name).fit(matches, seed=seed))
        for name in published.ESTIMATES.index.unique("model")
    }
    fit = fits["dynamic"]
    static, dynamic = fits["static"].ranking(), fit.ranking(average=True, plug_in=True)
    forecasts, brier = tables.forecasts(fit.model, matches, seed)
    sampler, verdict = run_sampler(fit, draws, seed)
    return Reproduction(
        league=tables.league(matches),
        static=tables.beside(published.STATIC, static),
        dynamic=tables.beside(published.DYNAMIC, dynamic),
        estimates=tables.estimates(fits),
        likelihoods=tables.likelihoods(fits, seed),
        tests=tables.tests(matches, replicates, seed, jobs),
        forecasts=forecasts,
        brier=brier,
        in_the_text=tables.in_the_text(matches, static, dynamic),
        sampler=sampler,
        growing=growing_fits("static", matches, seed=seed),
        fit=fit,
        remarks=(
            f"Serie A 2008-09 against {published.CITATION}. The results behind its volleyball "
            "figures are not available.",
            f"{_CLOCKS[matches.clock]} Each bootstrap test has {replicates:,} replicates.",
            verdict,
        ),
    )
