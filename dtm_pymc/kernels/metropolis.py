"""The single-site Metropolis-Hastings sweep of Cattelan, Varin and Firth, section 3.3."""

from math import exp, sqrt
from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints, kernel
from dtm_pymc.kernels.normal import log_mass


class Incidence(NamedTuple):
    """The matches at each node, where team i at time t is node ``i * times + t``."""

    start: Ints  # node n has the entries from start[n] up to start[n + 1]
    match: Ints
    opponent: Ints  # a node
    sign: Floats  # 1 at home, -1 away


@kernel
def _log_probability(lower: float, upper: float, gap: float, sd: float) -> float:
    lo, hi = (lower - gap) / sd, (upper - gap) / sd
    return -0.5 * lo * lo if lower == upper else log_mass(lo, hi)


@kernel
def sweep(
    ability: Floats,
    a: Floats,
    q: Floats,
    incidence: Incidence,
    lower: Floats,
    upper: Floats,
    sd: float,
    sweeps: int,
    path_moves: bool,
    rng: np.random.Generator,
) -> Ints:
    """Update ``ability`` in place. It, ``a`` and ``q`` are shaped (teams, times).

    Every proposal leaves the prior invariant, so only the ratio of the results' probabilities
    decides it. Returns the accepted and proposed counts of single-site moves, then of path moves.
    """
    start, match, opponent, sign = incidence
    teams, times = ability.shape
    x, path, counts = ability.reshape(-1), np.empty(times), np.zeros(4, dtype=np.int64)
    current, trial = np.empty(len(lower)), np.empty(len(lower))
    for node in range(len(x)):
        for e in range(start[node], start[node + 1]):
            gap = sign[e] * (x[node] - x[opponent[e]])
            current[match[e]] = _log_probability(lower[match[e]], upper[match[e]], gap, sd)

    def decide(first: int, length: int, kind: int) -> None:
        """Accept or reject ``path[:length]`` for the nodes from ``first`` on."""
        log_ratio = 0.0
        for t in range(length):
            for e in range(start[first + t], start[first + t + 1]):
                k, gap = match[e], sign[e] * (path[t] - x[opponent[e]])
                trial[k] = _log_probability(lower[k], upper[k], gap, sd)
                log_ratio += trial[k] - current[k]
        contested = start[first + length] > start[first]
        counts[kind + 1] += contested
        if log_ratio >= 0 or rng.random() < exp(log_ratio):
            counts[kind] += contested
            for t in range(length):
                x[first + t] = path[t]
            for e in range(start[first], start[first + length]):
                current[match[e]] = trial[match[e]]

    for _ in range(sweeps):
        for i in range(teams):
            for t in range(times):
                # The prior given both neighbours. A neighbour at gamma = 1 pins the node.
                node = i * times + t
                mean, var = a[i, t] * x[node - 1] if t else 0.0, q[i, t]
                if t + 1 < times and var > 0:
                    gain = a[i, t + 1] * var / (a[i, t + 1] ** 2 * var + q[i, t + 1])
                    mean += gain * (x[node + 1] - a[i, t + 1] * mean)
                    var = var * (1 - gain * a[i, t + 1]) if q[i, t + 1] > 0 else 0.0
                if var > 0:
                    path[0] = mean + sqrt(var) * rng.standard_normal()
                    decide(node, 1, 0)
            if path_moves:
                # Blend in a fresh path from the prior, less of it the more the results say.
                evidence = q[i, 0] * (start[(i + 1) * times] - start[i * times]) / sd**2
                blend, fresh = min(1.0, 3 * rng.random() / sqrt(1 + evidence)), 0.0
                for t in range(times):
                    fresh = a[i, t] * fresh + sqrt(q[i, t]) * rng.standard_normal()
                    path[t] = sqrt(1 - blend**2) * x[i * times + t] + blend * fresh
                decide(i * times, times, 2)
    return counts
