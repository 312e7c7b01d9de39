"""How often `diagnose` finds drift or disagreement in 760 variables that have none."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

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


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    for case in CASES:
        p = np.array([least_p(rng, *case) for _ in track(range(RUNS), str(case))])
        rows.append([*case, np.mean(p <= 0.01), np.mean(p <= 0.05)])
    print(f"The share of {RUNS} well-mixed runs that fail")
    print(pd.DataFrame(rows, columns=["chains", "memory", "gamma", "at 1%", "at 5%"]).round(3))


if __name__ == "__main__":
    main()
