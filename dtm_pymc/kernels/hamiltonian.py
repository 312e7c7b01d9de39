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
def glide(network: Network, y: Floats, p: Floats, length: float) -> float:
    """Move ``y`` and its momentum ``p`` by leapfrog, and return the log density at the end."""
    gradient, step = np.empty(len(y)), length / LEAPS
    value = log_density(network, y, gradient)
    for _ in range(LEAPS):
        for i in range(len(y)):
            p[i] += 0.5 * step * gradient[i]
            y[i] += step * p[i]
        value = log_density(network, y, gradient)
        for i in range(len(y)):
            p[i] += 0.5 * step * gradient[i]
    return value


@kernel
def travel(
    network: Network, y: Floats, temperature: float, length: float, momenta: Floats, slack: Floats
) -> tuple[Floats, float]:
    """One Metropolis-corrected trajectory for each row of ``momenta``, which are standard normal.

    ``slack`` holds standard exponentials. Returns the end, and the change in the log density. The
    move is reversible for the density raised to ``1 / temperature``.
    """
    first = value = log_density(network, y, np.empty(len(y)))
    for n in range(len(momenta)):
        new, p, gain = y.copy(), np.empty(len(y)), -value
        for i in range(len(y)):
            p[i] = np.sqrt(temperature) * momenta[n, i]
            gain += 0.5 * p[i] ** 2
        trial = glide(network, new, p, length)
        for i in range(len(y)):
            gain -= 0.5 * p[i] ** 2
        if (gain + trial) / temperature + slack[n] > 0:
            y, value = new, trial
    return y, value - first
