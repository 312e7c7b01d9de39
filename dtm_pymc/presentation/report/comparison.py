"""The page of a backtest."""

from dtm_pymc.presentation import plots
from dtm_pymc.presentation.plots.scores import SCORE_NAMES
from dtm_pymc.presentation.report.page import Answer, Chart, Section, Table, Tabs, render
from dtm_pymc.presentation.report.words import count, listed
from dtm_pymc.studies.scoring import SCORES, Backtest

INTERVAL = {"lower": "2.5%", "upper": "97.5%"}


def page(backtest: Backtest, title: str) -> str:
    scores, dates = backtest.scores, backtest.forecasts["date"].dropna()
    subtitle = f"{count(scores['n'].iloc[0], 'result')}, forecast by {count(len(scores), 'model')}"
    if len(dates):
        subtitle += f", {dates.min():%B %Y} to {dates.max():%B %Y}"
    shared = {key: name for key, name in SCORE_NAMES.items() if key in scores}
    shared = {key: name for key, name in shared.items() if scores[key].count() > 1}
    sections = [_scores(backtest, shared), _calibration(backtest)]
    if shared:
        sections[1:1] = [_pairs(backtest, shared), _over_time(backtest, shared)]
    return render(title, f"{subtitle}.", _answers(backtest), sections, backtest.notes)


def _answers(backtest: Backtest) -> list[Answer]:
    rps = backtest.scores["rps"]
    detail = f"Its ranked probability score (RPS) is {rps.iloc[0]:.4f}, and lower is better."
    if len(rps) == 1:
        return [Answer("Which model was tested?", rps.index[0], detail)]
    detail += f" Next comes {rps.index[1]}, with {rps.iloc[1]:.4f}."
    kept = backtest.confidence_set()["included"].drop(rps.index[0])
    clear = "Yes", "It is alone in the 95% model confidence set, which allows for every comparison."
    if close := list(kept.index[kept]):
        clear = "Not clearly", f"The 95% model confidence set also holds {listed(close)}."
    return [
        Answer("Which model forecasts best?", rps.index[0], detail),
        Answer("Is its lead beyond chance?", *clear),
    ]


def _scores(backtest: Backtest, shared: dict[str, str]) -> Section:
    scores = backtest.scores
    table = scores.filter(SCORE_NAMES).rename(columns=SCORE_NAMES).rename_axis("Model")
    blocks: list[Table | Tabs] = [
        Table("Mean scores", table, "Lower is better.", True, dict.fromkeys(table, ".4f"))
    ]
    if shared:
        caption = "Bars are 95% intervals for one comparison. They allow for errors that persist."
        # A model that lacks a score cannot be its baseline, so there the best one is.
        charts = [
            Chart("", plots.differences(backtest, model if has else None, key), caption)
            for key in shared
            for model, has in scores[key].notna().items()
        ]
        choices = {"Score": list(shared.values()), "Baseline": list(scores.index)}
        blocks.append(Tabs("Differences from a baseline", charts, True, choices))
    lead = "Each match is forecast from what was known before it."
    if backtest.clock == "none":
        lead = "Each match is forecast from a fit that left it out."
    return Section("Scores", lead, blocks)


def _pairs(backtest: Backtest, shared: dict[str, str]) -> Section:
    caption = (
        "Each cell is the row's mean score less the column's. It is blue where the row's model is "
        "better beyond chance, and orange where it is worse."
    )
    grids = [Chart(name, plots.pairs(backtest, key), caption) for key, name in shared.items()]
    blocks = [
        Tabs("Differences", grids, half=True),
        Tabs("Model confidence set", [_best(backtest, *item) for item in shared.items()], True),
        Tabs("Tests", [_tests(backtest, *item) for item in shared.items()]),
    ]
    lead = "Beyond chance means p below 0.05, after Holm's correction for the number of pairs."
    return Section("Every pair", lead, blocks)


def _best(backtest: Backtest, score: str, title: str) -> Table:
    table = backtest.confidence_set(score).set_axis([title, "p", "In the set"], axis=1)
    caption = "The set holds the best model with a probability of at least 95%."
    return Table(title, table.rename_axis("Model"), caption, formats={title: ".4f"})


def _tests(backtest: Backtest, score: str, title: str) -> Table:
    names = {"other": "Better model", "model": "Worse model", "difference": "Difference"}
    names |= INTERVAL | {"p_value": "p", "p_adjusted": "Corrected p"}
    table = backtest.pairwise(score).reset_index()[list(names)].rename(columns=names)
    table["Beyond chance"] = table["Corrected p"] < 0.05
    formats = dict.fromkeys(table.select_dtypes(float), "z.4f")
    return Table(title, table.set_index("Better model"), formats=formats)


def _over_time(backtest: Backtest, shared: dict[str, str]) -> Section:
    charts = [Chart(name, plots.cumulative(backtest, score=key)) for key, name in shared.items()]
    lead = "A line rises while its model is doing worse than the one that ends best."
    return Section("Cumulative differences", lead, [Tabs("", charts)])


def _calibration(backtest: Backtest) -> Section:
    caption = "Good forecasts lie near the diagonal. Bars are 95% intervals."
    charts = [
        Chart(name, plots.calibration(backtest, name), caption) for name in backtest.scores.index
    ]
    slopes = backtest.calibration_slope().rename(
        columns={"slope": "Slope", "se": "Error"} | INTERVAL
    )
    caption = "The slope is 1 if forecasts are calibrated, less if too bold, and more if timid."
    blocks: list[Table | Tabs] = [
        Tabs("Outcomes against forecasts", charts, half=True),
        Table("Calibration slope", slopes.rename_axis("Model"), caption, half=True),
        Tabs("The parts of the score", [_parts(backtest, score) for score in SCORES]),
    ]
    return Section("Calibration", "Do things happen as often as each model says?", blocks)


def _parts(backtest: Backtest, score: str) -> Table:
    table = backtest.decomposition(score).rename(
        columns=lambda c: SCORE_NAMES.get(c, c.capitalize())
    )
    caption = (
        "The score is reliability, which is what miscalibration costs; less resolution, which is "
        "what telling matches apart gains; plus uncertainty, the score of the overall shares."
    )
    formats = dict.fromkeys(table, "z.4f")
    return Table(SCORE_NAMES[score], table.rename_axis("Model"), caption, formats=formats)
