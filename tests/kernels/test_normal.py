import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm, truncnorm

from dtm_pymc.kernels.normal import draw, log_mass, observe

INTERVALS = [
    (-np.inf, np.inf), (-np.inf, 0.3), (-0.4, 0.4), (1.0, np.inf), (5.5, 7.0), (24.9, 26.0),
    (25.1, np.inf), (40.0, np.inf), (-np.inf, -40.0), (39.6, 40.4), (-1e-6, 1e-6),
    (40.0, 40.000002), (2.0, 2.0033), (2.0, 2.009), (-3.0001, -3.0), (-0.002, 0.005),
]  # fmt: skip


@pytest.mark.parametrize(("lo", "hi"), INTERVALS)
def test_mass_and_moments_agree_with_quadrature(lo, hi):
    mode = np.clip(0, lo, hi)
    ends = max(lo - mode, -12), min(hi - mode, 12)
    m0, m1, m2 = (
        quad(lambda t, k=k: t**k * np.exp(-mode * t - t * t / 2), *ends, epsabs=1e-13)[0]
        for k in range(3)
    )
    log_z, slope, curvature, by_lower, by_upper = observe(lo, hi, 0.0, 1.0)
    assert log_z == log_mass(lo, hi) == pytest.approx(np.log(m0) + norm.logpdf(mode), abs=1e-9)
    assert slope == pytest.approx(mode + m1 / m0, abs=1e-8)
    assert curvature == pytest.approx(1 - m2 / m0 + (m1 / m0) ** 2, abs=1e-7)
    assert (by_lower, by_upper) == pytest.approx([-1, 1] * np.exp(norm.logpdf([lo, hi]) - log_z))


@pytest.mark.parametrize(("lo", "hi"), INTERVALS)
def test_draws_are_quantiles(lo, hi):
    for u in (1e-6, 0.03, 0.5, 0.8, 1 - 1e-6):
        value, log_z = draw(lo, hi, u)
        assert value == pytest.approx(truncnorm.ppf(u, lo, hi), abs=1e-9)
        assert log_z == pytest.approx(log_mass(lo, hi), abs=1e-10)
