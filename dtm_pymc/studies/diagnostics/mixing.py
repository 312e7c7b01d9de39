"""What is measured on each variable. Arrays are shaped (variable, chain, draw)."""

import numpy as np
from scipy.special import chdtrc, ndtr, ndtri

from dtm_pymc.studies.diagnostics import series
from dtm_pymc.studies.diagnostics.series import Array

_BATCHES = 400
_SIMULATIONS = 5000


def classical(x: Array) -> dict[str, np.ndarray]:
    """Geweke's and Heidelberger and Welch's results in each variable's worst chain."""
    chains = x.reshape(-1, x.shape[2])
    z = series.geweke_z(chains).reshape(x.shape[:2])
    test = series.stationarity(chains)
    return {
        "geweke_z": z[np.arange(len(z)), np.abs(z).argmax(axis=1)],
        "hw_stationary": test.stationary.reshape(z.shape).all(axis=1),
        "hw_start": test.start.reshape(z.shape).max(axis=1),
        "hw_p_value": test.p_value.reshape(z.shape).min(axis=1),
    }


def efficiency(x: Array, ranked: Array) -> dict[str, np.ndarray]:
    """ArviZ's rank-normalised R-hat, effective sizes, and Monte Carlo error of the mean.

    Ranking takes most of ArviZ's time, so the caller shares ``ranked``, the `normal_scores`.
    """
    from arviz_base import rcParams
    from arviz_stats.base import array_stats

    halves = _halves(x)
    bulk = normal_scores(halves) if x.shape[2] % 2 else _halves(ranked)  # halving drops a draw
    folded = normal_scores(np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True)))
    with np.errstate(divide="ignore", invalid="ignore"):  # Chains may be stuck.
        return {
            "r_hat": np.fmax(*(array_stats.rhat(z, method="identity") for z in (bulk, folded))),
            "ess_bulk": array_stats.ess(bulk, method="identity"),
            "ess_tail": array_stats.ess(x, method="tail", prob=(1 - rcParams["stats.ci_prob"]) / 2),
            "mcse_mean": array_stats.mcse(x),
        }


def disagreement(x: Array) -> Array:
    """A p-value for each variable, against drift within chains and differences between them.

    It is the least of three kinds, times their number: Geweke's contrast and the Cramer-von Mises
    statistic in each chain, and the spread of half-chain means that R-hat looks at. Among hundreds
    of variables only the far tail matters, and there the textbook p-values are too small, since
    they take a noisy spectral density as known. So the density is pooled over chains, and its
    error is allowed for as Student's t allows for that of a variance.
    """
    chains = x.shape[1]
    density, freedom = _pooled_density(x)

    def standardised(squares: Array) -> Array:
        """Wallace's map from a studentised sum of squares to one with known variance."""
        return freedom * np.log1p(squares / density / freedom)

    early, late = series.geweke_windows(x)
    gap = (early.mean(axis=2) - late.mean(axis=2)) ** 2 / (1 / early.shape[2] + 1 / late.shape[2])
    halves = _halves(x)
    spread = halves.mean(axis=2).var(axis=1) * halves[0].size
    area = np.pi**2 * series.bridge_area(x)  # On this scale its tail is that of one square.
    with np.errstate(divide="ignore", invalid="ignore"):  # Chains may be stuck.
        p_values = [
            chains * chdtrc(1, standardised(gap.max(axis=1))),
            chains * series.cramer_von_mises_tail(standardised(area.max(axis=1)) / np.pi**2),
            chdtrc(2 * chains - 1, standardised(spread)),
        ]
    return np.minimum(len(p_values) * np.fmin.reduce(p_values), 1)


def batch_means(x: Array) -> Array:
    """Means of successive draws, scaled so that their inner products are correlations."""
    flat = x.reshape(len(x), -1)
    size = -(-flat.shape[1] // _BATCHES)
    means = flat[:, : flat.shape[1] // size * size].reshape(len(x), -1, size).mean(axis=2)
    means -= means.mean(axis=1, keepdims=True)
    length = np.linalg.norm(means, axis=1, keepdims=True)
    return (means / np.where(length > 0, length, 1)).astype(np.float32)


def independent_tests(means: Array) -> float:
    """How many independent z-scores would have as large a maximum as these variables' do.

    Normal vectors with the variables' correlations are simulated, and the count matches the 99%
    point of their largest entry: it grows further into the tail, where the verdict is decided.
    """
    noise = np.random.default_rng(0).standard_normal((means.shape[1], _SIMULATIONS), np.float32)
    parts = np.array_split(means, -(-len(means) // 1000))
    largest = np.max([np.abs(part @ noise).max(axis=0) for part in parts], axis=0)
    count = np.log(0.99) / np.log1p(-2 * ndtr(-float(np.quantile(largest, 0.99))))
    return float(np.clip(count, 1, len(means)))


def _pooled_density(x: Array) -> tuple[Array, Array]:
    """The spectral density at zero of the chains' second halves, and its degrees of freedom."""
    late = series.second_half(x)
    density, order = (
        part.reshape(x.shape[:2]).mean(axis=1)
        for part in series.spectrum0(late.reshape(-1, late.shape[2]))
    )
    variance = late.var(axis=2).mean(axis=1)
    memory = np.divide(density, variance, out=np.ones(len(x)), where=variance > 0)
    # The log density has a variance near 4 (memory + order) / n; a chi-square's is 2 / freedom.
    return density, late[0].size / (2 * (memory + order))


def _halves(x: Array) -> Array:
    half = x.shape[2] // 2
    return np.concatenate([x[..., :half], x[..., -half:]], axis=1)


def normal_scores(x: Array) -> Array:
    """Each variable's ranks, ties averaged, as normal quantiles (Blom's)."""
    scores = np.empty_like(x)
    for i, draws in enumerate(x):
        _, position, ties = np.unique(draws, return_inverse=True, return_counts=True)
        ranks = np.cumsum(ties) - (ties - 1) / 2
        scores[i] = ndtri((ranks - 3 / 8) / (draws.size + 1 / 4))[position]
    return scores
