"""Priors for models of football goals, learned across leagues by benchmarks/learn_priors.py.

Each is the mean and sd of a parameter's working coordinate.
"""

LEARNED: dict[str, tuple[float, float]] = {}
TIES = (0.0, 0.1)
