"""Does Germany's second tier help to forecast promoted teams' first ten matches in the first?"""

import pandas as pd
from common import data, show

import dtm_pymc as dtm


def main():
    matches = dtm.read_matches(data("engsoccerdata/germany.csv")).played
    both = matches.select(matches.frame["season"] >= 1995)
    top = both.select(both.frame["competition"] == "1")
    sides = top.frame.melt(["season", "time"], ["home", "away"], value_name="team")
    sides = sides.sort_values("time")
    before = {*zip(sides["season"] + 1, sides["team"], strict=True)}
    promoted = sides[
        [key not in before for key in zip(sides["season"], sides["team"], strict=True)]
    ]
    early = promoted.groupby(["season", "team"]).head(10)
    wanted, losses = {*zip(early["time"], early["team"], strict=True)}, {}
    for model in "thurstone", "football":
        for name, history in {"both tiers": both, "first tier": top}.items():
            run = dtm.backtest(model, history, start="2005-07-01", refit="never", jobs=1)
            table = run.forecasts.set_index(["time", "home", "away"])["log_loss"]
            losses[name] = table[[(t, h) in wanted or (t, a) in wanted for t, h, a in table.index]]
        table = (
            pd.DataFrame(losses).dropna().assign(gain=lambda t: t["first tier"] - t["both tiers"])
        )
        show(
            f"{model}: log loss on {len(table):,} matches from 2005-06", table.agg(["mean", "sem"])
        )


if __name__ == "__main__":
    main()
