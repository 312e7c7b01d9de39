"""Tennis, in singles and doubles."""

import time
from dataclasses import replace

import numpy as np
from common import data, show
from peers import Kickscore
from raters import KickscoreLineups, OpenSkill, ThroughTime, dates
from scipy.optimize import brentq
from scipy.special import expit, logit

import dtm_pymc as dtm


def read(folder):
    return dtm.read_matches(sorted(data(folder).glob("*.csv")))


def at_once(matches):
    """Every match on its tournament's first day, so that none informs another of that week."""
    first = matches.frame["tournament_date"]
    weeks = first.to_numpy("datetime64[D]").astype(int) / 7
    return replace(matches, frame=matches.frame.assign(date=first, time=weeks))


def cpu(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def calibration_slope(forecasts):
    """What should multiply the log odds: below 1, the forecasts are too sure."""
    x, won = logit(forecasts["p_home"].clip(1e-9, 1 - 1e-9)), forecasts["outcome"] == "home"
    return brentq(lambda slope: x @ (won - expit(slope * x)), 0.1, 10)


def compare(title, models, matches, start, baseline):
    run = dtm.backtest(models, matches, start=start, refit="never", jobs=1)
    table = run.scores[["n", "log_loss"]].join(run.differences(baseline, "log_loss"))
    table["slope"] = run.forecasts.groupby("model").apply(calibration_slope)
    show(f"{title}, and the difference from {baseline}", table)


def singles():
    matches = read("tennis")
    models = {"tennis": "tennis", "default": "thurstone", "elo": "elo"}
    weekly = at_once(matches)
    tuned = dtm.Thurstone().fit(weekly.select(weekly.frame["season"] < 2022)).parameters
    peer = {"kickscore": Kickscore(tuned)}
    compare("ATP 2022-2024, a tournament at once", models | peer, weekly, "2022-01-01", "tennis")
    compare("The same, round by round", models, matches, "2022-01-01", "tennis")


def kickscore_for(earlier):
    """Its two kernels maximise the marginal likelihood, which is that of our model."""
    return KickscoreLineups(dtm.Thurstone(time_scales=2).fit(earlier).parameters)


def doubles():
    matches = at_once(read("tennis-doubles"))
    earlier = matches.select(matches.frame["season"] < 2017)
    peers = {
        "OpenSkill": OpenSkill(),
        "TrueSkill Through Time": ThroughTime(),
        "kickscore": kickscore_for(earlier),
    }
    models = {"tennis": "tennis", "default": "thurstone"} | peers
    compare("ATP doubles 2017-2019", models, matches, "2017-01-01", "tennis")
    print({name: peer.setting for name, peer in peers.items() if name != "kickscore"})
    doubles_speed(earlier, peers["kickscore"], peers["TrueSkill Through Time"])


def doubles_speed(matches, kickscore, through_time):
    kickscore.fit(matches.select(np.arange(100)))  # compiles it
    times = {
        "kickscore": cpu(kickscore.prepare(matches).fit),
        "TrueSkill Through Time": cpu(lambda: through_time.smooth(dates(matches))),
    }
    ours = {"default": dtm.Thurstone(), "two time scales": dtm.Thurstone(time_scales=2)}
    for name, model in (ours | {"tennis": dtm.model("tennis")}).items():
        known = model.fit(matches).parameters
        for label, fixed in ("known", known), ("estimated", None):
            times[f"{name}, {label}"] = min(
                cpu(lambda m=model, f=fixed: m.fit(replace(matches), fixed=f).ranking())
                for _ in range(2)
            )
    rows = {
        name: {"CPU seconds": x} | {peer: times[peer] / x for peer in list(times)[:2]}
        for name, x in times.items()
    }
    show(f"Rating {len(matches):,} doubles matches, and how many times faster that is", rows, 3)


def regular_partners():
    """The factorised engine forgets that two partners' abilities are known only as a sum."""
    matches = at_once(read("tennis-doubles"))
    frame, model = matches.frame, dtm.Thurstone()
    recent = matches.select(frame["season"].between(2013, 2016))
    players = (recent.frame["home"] + " / " + recent.frame["away"]).str.split(" / ")
    busiest = set(players.explode().value_counts().index[:120])
    matches = recent.select(players.map(busiest.issuperset))
    earlier, later = (matches.select((matches.frame["season"] < 2016) == x) for x in (True, False))
    known, won = model.fit(earlier, method="ghk").parameters, later.frame["outcome"] == "home"
    rows, rankings, losses = {}, {}, {}
    for method in "ghk", "factorised":
        fit = model.fit(earlier, method=method)
        p = fit.walk(later)["p_home"].to_numpy()
        losses[method] = -np.log(np.where(won, p, 1 - p))
        rankings[method] = model.fit(earlier, fixed=known, method=method).ranking()
        rows[method] = fit.parameters | {"log loss": losses[method].mean()}
    gap, (exact, quick) = losses["factorised"] - losses["ghk"], rankings.values()
    show(f"{len(earlier):,} matches of 120 players, and {len(later):,} more to forecast", rows)
    print(f"Lost by factorising: {gap.mean():.4f} (se {gap.std() / len(gap) ** 0.5:.4f})")
    errors = {
        "abilities, in qse": ((quick - exact)["ability"] / exact["qse"]).abs().describe(),
        "ratio of qse": (quick["qse"] / exact["qse"]).describe(),
    }
    show("Factorised against GHK, at the same parameters", errors, 3)


def main():
    singles()
    doubles()
    regular_partners()


if __name__ == "__main__":
    main()
