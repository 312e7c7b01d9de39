"""The standard normal on an interval, accurate far in the tails and on narrow intervals."""

from math import erfc, exp, expm1, inf, log, log1p, pi, sqrt

import numpy as np

from dtm_pymc.kernels.jit import Floats, kernel

LOG_ROOT_2PI = 0.5 * log(2 * pi)
_FAR = 25.0  # beyond this, tail probabilities are on their way to underflow
_NARROW = 1e-2  # below this change in log density, a difference of two tails loses digits

# Wichura's algorithm AS 241 (1988): numerators and denominators, highest power first.
# fmt: off
_CENTRE = (
    (2.5090809287301226727e+3, 3.3430575583588128105e+4, 6.7265770927008700853e+4,
     4.5921953931549871457e+4, 1.3731693765509461125e+4, 1.9715909503065514427e+3,
     1.3314166789178437745e+2, 3.3871328727963666080e+0),
    (5.2264952788528545610e+3, 2.8729085735721942674e+4, 3.9307895800092710610e+4,
     2.1213794301586595867e+4, 5.3941960214247511077e+3, 6.8718700749205790830e+2,
     4.2313330701600911252e+1, 1.0))
_SHOULDER = (
    (7.7454501427834140764e-4, 2.2723844989269184583e-2, 2.4178072517745061177e-1,
     1.2704582524523683826e+0, 3.6478483247632046050e+0, 5.7694972214606914055e+0,
     4.6303378461565452959e+0, 1.4234371107496835773e+0),
    (1.0507500716444168432e-9, 5.4759380849953449460e-4, 1.5198666563616457197e-2,
     1.4810397642748007459e-1, 6.8976733498510000455e-1, 1.6763848301838038494e+0,
     2.0531916266377588219e+0, 1.0))
_TAIL = (
    (2.0103343992922881327e-7, 2.7115555687434875782e-5, 1.2426609473880784386e-3,
     2.6532189526576123093e-2, 2.9656057182850489123e-1, 1.7848265399172913358e+0,
     5.4637849111641143699e+0, 6.6579046435011037772e+0),
    (2.0442631033899397856e-15, 1.4215117583164458887e-7, 1.8463183175100546818e-5,
     7.8686913114561329059e-4, 1.4875361290850614853e-2, 1.3692988092273580531e-1,
     5.9983220655588793769e-1, 1.0))
# fmt: on


@kernel
def _rational(coefficients: tuple[tuple[float, ...], ...], x: float) -> float:
    above, below = 0.0, 0.0
    for i in range(8):
        above = above * x + coefficients[0][i]
        below = below * x + coefficients[1][i]
    return above / below


@kernel
def _tail(x: float) -> float:
    return 0.5 * erfc(x * sqrt(0.5)) if x < inf else 0.0


@kernel
def _inverse_tail(p: float) -> float:
    centred = 0.5 - p
    if abs(centred) <= 0.425:
        return centred * _rational(_CENTRE, 0.180625 - centred * centred)
    r = sqrt(-log(min(p, max(1.0 - p, 1e-17))))
    x = _rational(_SHOULDER, r - 1.6) if r <= 5.0 else _rational(_TAIL, r - 5.0)
    return x if centred > 0 else -x


@kernel
def _mills(x: float) -> float:
    """The tail over the density, for large ``x``, by Laplace's continued fraction."""
    fraction = x
    for i in range(7, 0, -1):
        fraction = x + i / fraction
    return 1.0 / fraction


@kernel
def log_mass(lo: float, hi: float) -> float:
    """The log probability of ``(lo, hi]``."""
    if lo + hi < 0:
        lo, hi = -hi, -lo
    width, middle = hi - lo, 0.5 * (lo + hi)
    if width * (1 + middle) < _NARROW:
        return log(width) - 0.5 * middle**2 - LOG_ROOT_2PI + (middle**2 - 1) * width**2 / 24
    if lo > _FAR:
        return log(_mills(lo) - _mills(hi) * exp(-width * middle)) - 0.5 * lo**2 - LOG_ROOT_2PI
    return log(_tail(lo) - _tail(hi))


@kernel
def density_over(x: float, log_z: float) -> float:
    """The density at ``x`` over ``exp(log_z)``: the slope of `log_mass` in a bound."""
    return exp(-0.5 * x * x - LOG_ROOT_2PI - log_z) if abs(x) < inf else 0.0


@kernel
def observe(
    lower: float, upper: float, mean: float, var: float
) -> tuple[float, float, float, float, float]:
    """The log probability of ``N(mean, var)`` on an interval, or its log density at a point.

    Also returns its slope in ``mean``, minus its curvature in ``mean``, and its slopes in
    ``lower`` and ``upper``. Its slope in ``var`` is ``(slope^2 - curvature) / 2``.
    """
    scale = 1 / sqrt(var)
    lo, hi = (lower - mean) * scale, (upper - mean) * scale
    if lower == upper:
        slope = lo * scale
        return log(scale) - 0.5 * lo * lo - LOG_ROOT_2PI, slope, 1 / var, -slope / 2, -slope / 2
    log_z = log_mass(lo, hi)
    at_lo, at_hi = density_over(lo, log_z), density_over(hi, log_z)
    width, middle = hi - lo, 0.5 * (lo + hi)
    if width * (1 + abs(middle)) < _NARROW:
        first, shrink = middle * (1 - width**2 / 12), 1 - width**2 / 12
    else:
        first = at_lo - at_hi
        shrink = (at_lo * (first - lo) if at_lo > 0 else 0.0) + (
            at_hi * (hi - first) if at_hi > 0 else 0.0
        )
    return log_z, first * scale, min(max(shrink, 0.0), 1.0) / var, -at_lo * scale, at_hi * scale


@kernel
def log_masses(lo: Floats, hi: Floats) -> tuple[Floats, Floats, Floats]:
    """`log_mass` of each interval, and its slopes in the two bounds."""
    out = np.empty((3, len(lo)))
    for i in range(len(lo)):
        out[0, i] = log_z = log_mass(lo[i], hi[i])
        out[1, i], out[2, i] = -density_over(lo[i], log_z), density_over(hi[i], log_z)
    return out[0], out[1], out[2]


@kernel
def draw(lo: float, hi: float, u: float) -> tuple[float, float]:
    """The ``u`` quantile of the normal truncated to ``(lo, hi]``, and the interval's log mass."""
    sign = 1.0
    if lo + hi < 0:
        lo, hi, u, sign = -hi, -lo, 1 - u, -1.0
    if lo < _FAR and hi - lo > _NARROW:
        beyond = _tail(hi)
        mass = _tail(lo) - beyond
        return sign * _inverse_tail(beyond + (1 - u) * mass), log(mass)
    # Out here, and on a narrow interval, the density is nearly exponential: refine that quantile.
    log_z, rate = log_mass(lo, hi), max(lo, 1e-9)
    x = lo - log1p(u * expm1(-rate * (hi - lo))) / rate
    for _ in range(3):
        if x < hi:
            above = log_mass(x, hi)
            x += (above - log_z - log1p(-u)) / density_over(x, above)
    return sign * min(max(x, lo), hi), log_z


@kernel
def log_overlap(tau: float, nu: float, mean: float, var: float) -> float:
    """J: the log of the integral of ``N(s; mean, var) exp(-tau s^2 / 2 + nu s)``."""
    if tau == 0 and nu == 0:
        return 0.0
    spread = 1 + tau * var
    return 0.5 * ((nu * nu * var + 2 * nu * mean - tau * mean * mean) / spread - log(spread))


@kernel
def divide_out(tau: float, nu: float, mean: float, var: float) -> tuple[float, float]:
    """The cavity: the mean and variance of ``N(mean, var)`` without the site ``(tau, nu)``."""
    scale = 1 / (1 - tau * var)
    return (mean - var * nu) * scale, var * scale


@kernel
def match_site(slope: float, curvature: float, mean: float, var: float) -> tuple[float, float]:
    """The site that moves ``N(mean, var)`` as an observation with these derivatives does."""
    scale = 1 / (1 - curvature * var)
    return curvature * scale, (slope + curvature * mean) * scale


@kernel
def observe_each(lower: Floats, upper: Floats, mean: Floats, var: Floats) -> Floats:
    """The five answers of `observe` for every row, shaped (5, rows)."""
    out = np.empty((5, len(lower)))
    for k in range(len(lower)):
        out[0, k], out[1, k], out[2, k], out[3, k], out[4, k] = observe(
            lower[k], upper[k], mean[k], var[k]
        )
    return out


@kernel
def site_change(tau: float, nu: float, noise: float) -> float:
    """The size of a step in a site, whatever the units of its row."""
    return max(abs(tau) * noise, abs(nu) * sqrt(noise))
