"""Priors for football goals, written by benchmarks/learn_priors.py from other leagues' results.

Each is the mean and sd of a parameter's working coordinate, or of its log for an sd or a
correlation. `TIES` is the same for the log of the factor on the odds of a draw.
"""

LEARNED: dict[str, tuple[float, float]] = {
    "width_1": (-0.01, 0.05),
    "width_2": (-0.251, 0.05),
    "width_3": (-0.432, 0.05),
    "width_4": (-0.569, 0.064),
    "sigma": (-0.809, 0.147),
    "gamma": (-2.308, 0.666),
    "gamma_break": (-1.692, 0.343),
    "newcomer": (-0.149, 0.094),
    "sigma_newcomer": (-1.558, 0.225),
    "sigma_drift": (-1.812, 0.365),
    "gamma_drift": (-2.013, 0.318),
    "scoring": (0.66, 0.063),
    "sigma_pace": (-1.661, 0.132),
    "gamma_pace": (-0.89, 0.233),
    "sigma_scoring": (-1.857, 0.22),
    "gamma_scoring": (-0.676, 0.757),
    "sigma_match": (-0.654, 0.305),
}
TIES = (0.053, 0.050)
