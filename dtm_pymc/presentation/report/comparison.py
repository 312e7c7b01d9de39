"""The page of a backtest."""

from dtm_pymc.presentation import plots
from dtm_pymc.presentation.plots.scores import SCORE_NAMES
from dtm_pymc.presentation.report.page import Answer, Chart, Section, Table, Tabs, render
from dtm_pymc.presentation.report.words import count, listed
from dtm_pymc.studies.scoring import Backtest


def page(backtest: Backtest, title: str) -> str:
    scores, dates = backtest.scores, backtest.forecasts["date"].dropna()
    subtitle = f"{count(scores['n'].iloc[0], 'result')}, forecast by {count(len(scores), 'model')}"
    if len(dates):
        subtitle += f", {dates.min():%B %Y} to {dates.max():%B %Y}"
    sections = [_scores(backtest), _calibration(backtest)]
    if len(scores) > 1:
        sections.insert(1, _over_time(backtest))
    return render(title, subtitle, _answers(backtest), sections, backtest.notes)


def _answers(backtest: Backtest) -> list[Answer]:
    rps = backtest.scores["rps"]
    detail = f"Its ranked probability score (RPS) is {rps.iloc[0]:.4f}, and lower is better."
    if len(rps) == 1:
        return [Answer("Which model was tested?", rps.index[0], detail)]
    detail += f" Next comes {rps.index[1]}, with {rps.iloc[1]:.4f}."
    gaps = backtest.differences().iloc[1:]
    if close := list(gaps.index[~(gaps["lower"] > 0)]):
        clear = "Not clearly", f"The 95% interval of its lead over {listed(close)} includes zero."
    else:
        clear = "Yes", "The 95% interval of every other model's difference lies above zero."
    return [
        Answer("Which model forecasts best?", rps.index[0], detail),
        Answer("Is its lead beyond chance?", *clear),
    ]


def _scores(backtest: Backtest) -> Section:
    table = backtest.scores[list(SCORE_NAMES)].rename(columns=SCORE_NAMES).rename_axis("Model")
    formats = dict.fromkeys(table, ".4f")
    caption = "Bars are 95% intervals, which allow for errors that persist over time."
    charts = [
        Chart(name, plots.differences(backtest, score=score), caption)
        for score, name in SCORE_NAMES.items()
    ]
    blocks: list[Table | Tabs] = [Table("Mean scores", table, half=True, formats=formats)]
    if len(table) > 1:
        blocks.append(Tabs("Differences from the best", charts, half=True))
    return Section("Scores", "Each match is forecast from what was known before it.", blocks)


def _over_time(backtest: Backtest) -> Section:
    charts = [
        Chart(name, plots.cumulative(backtest, score=score)) for score, name in SCORE_NAMES.items()
    ]
    lead = "A line rises while its model is doing worse than the one that ends best."
    return Section("Cumulative differences", lead, [Tabs("", charts)])


def _calibration(backtest: Backtest) -> Section:
    models = backtest.scores.index
    charts = [Chart(name, plots.calibration(backtest, name), half=True) for name in models]
    lead = "Good forecasts lie near the diagonal. Bars are 95% intervals."
    return Section("Calibration", lead, charts)
