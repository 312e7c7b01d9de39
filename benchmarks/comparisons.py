"""How often the tests of a backtest find differences among models that are equally good."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from dtm_pymc.progress import track
from dtm_pymc.studies.comparison.significance import Noise, confidence_p_values, pairwise

RUNS, MODELS, MATCHES_A_DATE = 2000, 4, 3
CASES = [(34, 0.0), (34, 0.6), (120, 0.6), (1000, 0.0), (1000, 0.6), (1000, 0.9)]


def equal_scores(rng, dates, memory):
    """Each model's score is an autoregression over the dates, plus as much noise in each match."""
    slow = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=(MODELS, dates + 100)))
    time = np.arange(dates).repeat(MATCHES_A_DATE)
    return pd.DataFrame(slow.T[100 + time] + rng.normal(size=(len(time), MODELS)), time)


def false_alarms(rng, dates, memory, runs):
    """The shares of pairs rejected, of runs with any rejection, and of sets that lose a model."""
    found = []
    for _ in range(runs):
        scores = equal_scores(rng, dates, memory)
        scores = scores[scores.mean().sort_values().index]
        pairs = pairwise(scores, Noise(scores.index, ordered=True))
        least = pairs["p_adjusted"].min(), confidence_p_values(pairs, scores.columns).min()
        found.append([np.mean(pairs["p_value"] <= 0.05), *np.less_equal(least, 0.05)])
    return np.mean(found, axis=0)


def main():
    rng = np.random.default_rng(0)
    rows = [[*case, *false_alarms(rng, *case, RUNS)] for case in track(CASES, "Simulating")]
    print(f"False alarms at the 5% level in {RUNS} runs")
    print(pd.DataFrame(rows, columns=["dates", "memory", "a pair", "any pair", "the set"]).round(3))


if __name__ == "__main__":
    main()
