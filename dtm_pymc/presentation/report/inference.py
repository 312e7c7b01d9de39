"""The sections about the model: what it estimated, and how well it fits."""

from dtm_pymc.errors import InputError
from dtm_pymc.presentation import plots
from dtm_pymc.presentation.report.evidence import Evidence
from dtm_pymc.presentation.report.page import Chart, Section, Table
from dtm_pymc.presentation.report.words import listed, without_folders
from dtm_pymc.studies.checks import BASELINE, MODEL, held_out, predictive_check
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
    leads, blocks = [], []
    for check in (_predictive, _held_out) if evidence.checks else ():
        try:
            lead, charts = check(evidence)
        except InputError as error:  # Too few results or too many, or a model that only samples.
            lead, charts = f"One check could not be made. {without_folders(str(error))}", []
        leads.append(lead)
        blocks += charts
    return Section("Checks", " ".join(leads).strip(), blocks) if any(leads) else None


def _predictive(evidence: Evidence) -> tuple[str, list[Chart]]:
    check = predictive_check(evidence.fit, seed=evidence.seed)
    if check.observed.empty:
        return "Simulations of a fixed schedule have nothing to check in these results.", []
    check = check.renamed({"Spread of teams": f"Spread of {evidence.noun}s"})
    lead = "Simulations resemble the results in everything checked."
    if odd := [name.lower() for name, p in check.table["p_value"].items() if p < 0.05]:
        lead = f"The model misses on {listed(odd)}: under 5% of its simulations are so extreme."
    caption = f"The line is the real results. The bars are {check.method}"
    return lead, [Chart("Predictive checks", plots.predictive(check), caption, half=True)]


def _held_out(evidence: Evidence) -> tuple[str, list[Chart]]:
    test = held_out(evidence.fit, seed=evidence.seed)
    caption = (
        f"Forecasts of {test.scores['n'].iloc[0]:,} held-out results, with parameters estimated "
        f"from the {'earlier ones' if evidence.timed else 'others'}. Good forecasts lie near the "
        "diagonal. Bars are 95% intervals."
    )
    return _skill(test), [Chart("Calibration", plots.calibration(test, MODEL), caption, half=True)]


def _skill(test: Backtest) -> str:
    rps, gap = test.scores["rps"], test.differences(BASELINE).loc[MODEL]
    verdict = ", which is within chance" if gap["lower"] <= 0 <= gap["upper"] else ""
    return (
        f"On held-out results the ranked probability score is {rps[MODEL]:.4f}, against "
        f"{rps[BASELINE]:.4f} for base rates{verdict}. Lower is better."
    )
