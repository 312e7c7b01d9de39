"""Do lower tiers in the history help to forecast promoted teams' first ten matches?

They are forecast from a history of all the tiers, and from one of the first tier alone. The
`claimed` gain is the mean that the first forecasts would have if they were exactly right.
"""

import numpy as np
import pandas as pd
from common import data, show

import dtm_pymc as dtm
from dtm_pymc.models.base import PROBABILITIES

KEY = ["season", "time", "home", "away"]
# The German file spells these clubs in two ways, which would cut them off from their records.
SAME_CLUB = {
    "1899 Hoffenheim": "TSG Hoffenheim",
    "Bayer 05 Uerdingen": "KFC Uerdingen 05",
    "SV Bayer 04 Leverkusen": "Bayer Leverkusen",
    "TeBe Berlin": "Tennis Borussia Berlin",
    "TSV 1860 Munchen": "1860 Munchen",
}


def read(country):
    """By tier, since the divisions' names change over the years."""
    table = pd.read_csv(data(f"engsoccerdata/{country}.csv"))
    return dtm.read_matches(table.assign(division=table["tier"]), aliases=SAME_CLUB).played


def early_matches(tier):
    """A mask of the first ten matches of each team that was not in this tier the season before."""
    sides = tier.frame.melt(["season", "time"], ["home", "away"], value_name="team",
                            ignore_index=False).sort_values("time")  # fmt: skip
    before = {*zip(sides["season"] + 1, sides["team"], strict=True)}
    new = sides[[key not in before for key in zip(sides["season"], sides["team"], strict=True)]]
    return tier.frame.index.isin(new.groupby(["season", "team"]).head(10).index)


def walked(model, matches, windows):
    """Forecasts of each window's later seasons, with parameters from its earlier ones."""
    season, parts = matches.frame["season"], []
    for first, split, end in windows:
        later = matches.select(season.between(split, end, "left"))
        fit = dtm.model(model).fit(matches.select(season.between(first, split, "left")))
        parts.append(later.frame[KEY].join(fit.walk(later)[PROBABILITIES]))
    return pd.concat(parts)


def compare(model, matches, windows):
    top = matches.select(matches.frame["competition"] == "1")
    wanted = top.frame.loc[early_matches(top), [*KEY, "outcome"]]
    both, alone = (wanted.merge(walked(model, history, windows)) for history in (matches, top))
    happened = both["outcome"].to_numpy()[:, None] == ["home", "draw", "away"]
    p, q = both[PROBABILITIES].to_numpy(), alone[PROBABILITIES].to_numpy()
    gain = np.log(p / q)[happened]
    return {
        "matches": len(gain),
        "all tiers": -np.log(p[happened]).mean(),
        "first tier": -np.log(q[happened]).mean(),
        "gain": gain.mean(),
        "se": gain.std() / len(gain) ** 0.5,
        "claimed": (p * np.log(p / q)).sum(axis=1).mean(),
    }


def every_five_seasons(first, start):
    return [(max(split - 10, first), split, split + 5) for split in range(start, 2025, 5)]


def main():
    germany = read("germany")
    studies = {
        "Germany from 2005-06, fitted once": (germany, [(1995, 2005, 2025)]),
        "Germany from 1980-81, refitted": (germany, every_five_seasons(1974, 1980)),
        "Scotland from 2000-01, refitted": (read("scotland"), every_five_seasons(1994, 2000)),
    }
    for model in "football", "thurstone":
        rows = {title: compare(model, *study) for title, study in studies.items()}
        show(f"{model}: log loss in promoted teams' first ten matches in the first tier", rows)


if __name__ == "__main__":
    main()
