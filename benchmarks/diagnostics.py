"""How often `diagnose` fails good draws: simulated ones, and `sample`'s on real seasons."""

import numpy as np
import pandas as pd
from common import data
from scipy.signal import lfilter

import dtm_pymc as dtm
from dtm_pymc.progress import track
from dtm_pymc.studies.diagnostics import mixing

RUNS = 300
# The number of chains, the correlation of successive draws, and that of successive rounds.
CASES = [(2, 0.0, 0.985), (2, 0.6, 0.985), (1, 0.0, 0.985)]


def least_p(rng: np.random.Generator, chains: int, memory: float, gamma: float) -> float:
    """The least ``p_adjusted`` among stationary draws of 20 teams in 38 rounds."""
    x = rng.standard_normal((20, 38, chains, 1000))
    for axis, rho in ((1, gamma), (3, memory)):
        x.swapaxes(0, axis)[0] /= np.sqrt(1 - rho**2)
        x = lfilter([1], [1, -rho], x, axis=axis)
    x = np.ascontiguousarray(x.reshape(760, chains, -1))
    return mixing.independent_tests(mixing.batch_means(x)) * mixing.disagreement(x).min()


def real_runs() -> list[bool]:
    """Whether `sample` passes on 50 real seasons, and on the first 15% to 70% of each."""
    seasons = [(league, year) for league in ("E0", "I1", "D1") for year in range(2005, 2025)][:50]
    passed = []
    for seed, (league, year) in enumerate(track(seasons, "Seasons")):
        results = dtm.read_matches(data(f"football-data/{league}/{year}.csv")).played
        for share in 1, (0.15, 0.3, 0.5, 0.7)[seed % 4]:
            part = results.select(range(int(share * len(results))))
            passed.append(dtm.diagnose(dtm.Thurstone().sample(part, seed=seed)).passed)
    return passed


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    for case in CASES:
        p = np.array([least_p(rng, *case) for _ in track(range(RUNS), str(case))])
        rows.append([*case, np.mean(p <= 0.01), np.mean(p <= 0.05)])
    print(f"The share of {RUNS} well-mixed runs that fail")
    print(pd.DataFrame(rows, columns=["chains", "memory", "gamma", "at 1%", "at 5%"]).round(3))
    passed = real_runs()
    print(f"{passed.count(False)} of {len(passed)} runs on real seasons and part-seasons fail")


if __name__ == "__main__":
    main()
