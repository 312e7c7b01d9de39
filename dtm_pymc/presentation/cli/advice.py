"""Which named model would use the scores that the default one ignores."""

import pandas as pd

MOST_GOALS = 12  # in an average match; beyond that, scores are nearly continuous
RICHER = {"home_shots": "football-shots", "odds_home": "football-market"}


def on_scores(results: pd.DataFrame) -> list[str]:
    """A sentence for a table of results whose scores say more than who won; otherwise none."""
    scores = results[["home_score", "away_score"]].dropna()
    if "home_games" in results and results["home_games"].notna().any():
        option = "--model tennis"
    elif len(scores) < len(results) / 2 or (scores.max(axis=1) <= 1).all():
        return []
    elif scores.max(axis=1).nunique() == 1 and (results["outcome"] != "draw").all():
        option = "--option outcome=sets"
    elif scores.sum(axis=1).mean() <= MOST_GOALS and (results["outcome"] == "draw").any():
        richer = [name for column, name in RICHER.items() if column in results]
        option = "--model " + " or ".join(["football", *richer])
    else:
        option = "--model points"
    return [f"The default model uses only who won. To use the scores too, try {option}."]
