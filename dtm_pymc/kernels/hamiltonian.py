"""Hamiltonian Monte Carlo on an emulated log density: a standard normal's, plus a small network."""

from typing import NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, kernel

LEAPS = 12  # in a trajectory


class Network(NamedTuple):
    """``height @ sqrt(1 + (W y + b)^2) + slope @ y``. It grows no faster than a line."""

    W: Floats  # (units, dimensions)
    b: Floats
    height: Floats
    slope: Floats


@kernel
def log_density(network: Network, y: Floats, gradient: Floats) -> float:
    """The emulated log density at ``y``. Fills in its ``gradient``."""
    W, b, height, slope = network
    value = 0.0
    for i in range(len(y)):
        value += (slope[i] - 0.5 * y[i]) * y[i]
        gradient[i] = slope[i] - y[i]
    for unit in range(len(b)):
        x = b[unit]
        for i in range(len(y)):
            x += W[unit, i] * y[i]
        root = np.sqrt(1 + x * x)
        value += height[unit] * root
        for i in range(len(y)):
            gradient[i] += height[unit] * x / root * W[unit, i]
    return value


@kernel
def travel(
    network: Network, y: Floats, temperature: float, step: float, momenta: Floats, slack: Floats
) -> tuple[Floats, float, float]:
    """One Metropolis-corrected trajectory for each row of ``momenta``, which are standard normal.

    ``slack`` holds standard exponentials. Returns the end, and the log density at the start and
    at the end. The move is reversible for the density raised to ``1 / temperature``.
    """
    gradient, here, new, p = np.empty(len(y)), y.copy(), y.copy(), y.copy()
    first = value = log_density(network, here, gradient)
    for n in range(len(momenta)):
        energy = -log_density(network, here, gradient)
        for i in range(len(y)):
            new[i], p[i] = here[i], np.sqrt(temperature) * momenta[n, i]
            energy += 0.5 * p[i] ** 2
        for _ in range(LEAPS):
            for i in range(len(y)):
                p[i] += 0.5 * step * gradient[i]
                new[i] += step * p[i]
            trial = log_density(network, new, gradient)
            for i in range(len(y)):
                p[i] += 0.5 * step * gradient[i]
        for i in range(len(y)):
            energy -= 0.5 * p[i] ** 2
        if (energy + trial) / temperature + slack[n] > 0:
            value = trial
            for i in range(len(y)):
                here[i] = new[i]
    return here, first, value
