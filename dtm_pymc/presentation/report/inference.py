"""The sections about the model: what it estimated, and how well it fits."""

from dtm_pymc.presentation import plots
from dtm_pymc.presentation.report.evidence import Evidence
from dtm_pymc.presentation.report.page import Chart, Section, Table
from dtm_pymc.presentation.report.words import listed
from dtm_pymc.studies.checks import BASELINE, FEWEST_RESULTS, MODEL, held_out, predictive_check
from dtm_pymc.studies.scoring import Backtest

ESTIMATES = {"estimate": "Estimate", "se": "Error", "lower": "2.5%", "upper": "97.5%"}


def parameters(evidence: Evidence) -> Section | None:
    if evidence.summary.empty:
        return None
    table = evidence.summary.assign(Meaning=evidence.summary.index.map(dict(evidence.meanings)))
    table = table.dropna(axis=1, how="all").rename(columns=ESTIMATES).rename_axis("Parameter")
    estimates = Table("Estimates", table, formats=dict.fromkeys(ESTIMATES.values(), "z.4f"))
    lead, charts = evidence.about_parameters()
    return Section("Parameters", lead, [estimates, *charts])


def checks(evidence: Evidence) -> Section | None:
    fit = evidence.fit
    if not evidence.checks:
        return None
    check = predictive_check(fit, seed=evidence.seed)
    check = check.renamed({"Spread of teams": f"Spread of {evidence.noun}s"})
    leads, blocks = [], []
    if len(check.observed):
        odd = [name.lower() for name, p in check.table["p_value"].items() if p < 0.05]
        missed = f"The model misses on {listed(odd)}: under 5% of its simulations are so extreme."
        leads.append(missed if odd else "Simulations resemble the results in everything checked.")
        caption = f"The line is the real results. The bars are {check.method}"
        blocks.append(Chart("Predictive checks", plots.predictive(check), caption, half=True))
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
        leads.append(_skill(test))
    return Section("Checks", " ".join(leads), blocks) if blocks else None


def _skill(test: Backtest) -> str:
    rps, gap = test.scores["rps"], test.differences(BASELINE).loc[MODEL]
    verdict = ", which is within chance" if gap["lower"] <= 0 <= gap["upper"] else ""
    return (
        f"On held-out results the ranked probability score is {rps[MODEL]:.4f}, against "
        f"{rps[BASELINE]:.4f} for base rates{verdict}. Lower is better."
    )
