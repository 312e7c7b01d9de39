"""Basketball, Australian football and ice hockey: winners, margins, totals and ties."""

import numpy as np
import pandas as pd
from common import data, show
from raters import KickscoreMargins
from scipy.special import ndtr

import dtm_pymc as dtm

# The first season held out, and the first of the history. kickscore revisits its whole history
# after each date, so it takes part only in the second such pair where there are two.
FILES = {
    "nba_2024-2026": ((2025, 0), None),
    "afl_2012-2023": ((2020, 0), None),
    "college_hockey": ((2007, 0), (2012, 2009)),
    "ncaa_1985-2016": ((2015, 2013), None),
}
LEVELS = 0.5, 0.8, 0.95


def read(name):
    table = pd.read_csv(data(f"points/{name}.csv"))
    if "Daynum" in table:  # with dates, the peers too know that a summer has passed
        opening = pd.to_datetime((table["Season"] - 1).astype(str) + "-11-01")
        table["Date"] = opening + pd.to_timedelta(table.pop("Daynum"), "D")
    return dtm.read_matches(table).played


def split(matches, start, since):
    season = matches.frame["season"]
    return matches.select(season.between(since, start - 1)), matches.select(season >= start)


def walked(model, earlier, later):
    found = model.fit(earlier).walk(later)
    return (
        pd.DataFrame(found, columns=["p_home", "p_draw", "p_away"])
        if found.shape[1] == 3
        else found
    )


def winners(forecasts, later):
    """Log loss on who won, given that someone did. Errors are clustered by week."""
    outcome, losses = later.frame["outcome"].to_numpy(), {}
    for name, table in forecasts.items():
        p = (table["p_home"] / (table["p_home"] + table["p_away"])).to_numpy()
        losses[name] = -np.log(np.where(outcome == "home", p, 1 - p))
    losses = pd.DataFrame(losses, later.frame["time"] // 1)[outcome != "draw"]
    gaps = losses.sub(losses["points"], axis=0)
    se = np.sqrt(((gaps - gaps.mean()).groupby(level=0).sum() ** 2).sum()) / len(gaps)
    return pd.DataFrame({"n": len(gaps), "log loss": losses.mean(), "gap": gaps.mean(), "se": se})


def calibration(seen, mean, sd):
    """By the probability integral transform, with whole numbers spread evenly over their unit."""
    low, high = (ndtr((seen.to_numpy() + half - mean) / sd).to_numpy() for half in (-0.5, 0.5))
    pit = np.random.default_rng(0).uniform(low, high)
    tenths = np.histogram(pit, 10, (0, 1))[0] / len(pit)
    covered = {f"within {x:.0%}": np.mean(abs(pit - 0.5) < x / 2) for x in LEVELS}
    return covered | {"mean PIT": pit.mean(), "least tenth": tenths.min(), "most": tenths.max()}


def kickscore_for(earlier):
    """Its two kernels and noise maximise the marginal likelihood, which is that of our model."""
    twin = dtm.Thurstone(outcome="difference", time_scales=2, home_drift=False)
    return KickscoreMargins(twin.fit(earlier).parameters)


def study(name):
    matches, ((start, since), short) = read(name), FILES[name]
    earlier, later = split(matches, start, since)
    ours = {"points": dtm.model("points"), "elo": dtm.model("elo")}
    models = ours | {"difference": dtm.Thurstone(outcome="difference")}
    models |= {} if short else {"kickscore": kickscore_for(earlier)}
    forecasts = {label: walked(model, earlier, later) for label, model in models.items()}
    show(f"{name}, from {start}", winners(forecasts, later))

    home, away, points = later.frame["home_score"], later.frame["away_score"], forecasts["points"]
    spreads = {
        "margin": calibration(home - away, points["mean"], points["sd"]),
        "total": calibration(home + away, points["total_mean"], points["total_sd"]),
    }
    show("Calibration", spreads, 3)
    ties = {label: table["p_draw"].mean() for label, table in forecasts.items()}
    show("Ties", {"share": ties | {"observed": (home == away).mean()}}, 3)

    if short:
        earlier, later = split(matches, *short)
        models = ours | {"kickscore": kickscore_for(earlier)}
        forecasts = {label: walked(model, earlier, later) for label, model in models.items()}
        show(f"{short[0]}, with history from {short[1]}", winners(forecasts, later))


def main():
    for name in FILES:
        study(name)


if __name__ == "__main__":
    main()
