"""The answers in plain words with which a fit's page opens."""

from dtm_pymc.presentation.report.evidence import Evidence
from dtm_pymc.presentation.report.page import Answer
from dtm_pymc.presentation.report.words import chance


def strongest(evidence: Evidence) -> Answer:
    question, ranking, noun = "Who is strongest?", evidence.ranking, evidence.noun
    if evidence.level:
        return Answer(question, f"No {noun} stands out", f"This fit rates every {noun} the same.")
    first, second = ranking.index[:2]
    if (top := evidence.chances_of_leading()) is not None:
        detail = (
            f"The chance of being the strongest {noun}{' now' * evidence.timed} is "
            f"{chance(top[first])}. Next comes {second}, with {chance(top[second])}."
        )
    else:
        ability = ranking["ability"]
        detail = (
            f"The rating is {ability[first]:.2f}. Next comes {second}, at {ability[second]:.2f}."
        )
    for season in evidence.seasons.values():
        if first in (title := season.table["p_first"]):
            detail += f" {title.idxmax()} is likeliest to finish first, at {chance(title.max())}."
    return Answer(question, first, detail)


def drifting(evidence: Evidence) -> Answer:
    untimed = "Cannot tell", "The results have no order in time."
    return Answer("Do abilities drift?", *(evidence.drift() if evidence.timed else untimed))


def trusted(evidence: Evidence) -> Answer:
    question = "Can the computation be trusted?"
    if not (evidence.rests_on_draws and (diagnosis := evidence.diagnosis)):
        return Answer(question, *evidence.trust())
    table = diagnosis.table
    if not diagnosis.passed:
        return Answer(question, "Not yet", diagnosis.verdict, "warning")
    detail = (
        f"The chains agree on all {len(table):,} variables tested. The least effective size is "
        f"{table[['ess_bulk', 'ess_tail']].min(axis=None):,.0f}, and the largest R-hat "
        f"{table['r_hat'].max():.3f}."
    )
    return Answer(question, "Yes", detail, "good")
