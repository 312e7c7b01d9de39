import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dtm_pymc.kernels import layout
from dtm_pymc.kernels.problem import Problem, Score


def random_plan(rng, rows=8, terms=20, size=12):
    def positions(*shape):
        return rng.integers(size, size=shape)

    plan = layout.Plan(
        lower=rng.normal(size=rows), upper=rng.normal(size=rows), lower_cut=positions(rows),
        upper_cut=positions(rows), noise=positions(rows), offset_row=rng.integers(rows, size=15),
        offset=positions(15), offset_factor=rng.normal(size=15), weight=positions(terms),
        factor=rng.normal(size=terms), law=rng.integers(3, size=terms),
        elapsed=rng.choice([-1, 0, 0.5, 3], terms), breaks=rng.choice([0.0, 1, 2], terms),
        laws=positions(3, 4),
    )  # fmt: skip
    return plan, rng.uniform(0.3, 0.95, size)


def assembled(plan, values):
    rows, terms = np.empty((3, len(plan.lower))), np.empty((4, len(plan.law)))
    layout.assemble(plan, values, rows, terms)
    return rows, terms


def test_a_move_keeps_a_stationary_path_stationary():
    plan, values = random_plan(np.random.default_rng(0))
    _, a, b, q = assembled(plan, values)[1]
    sigma, gamma, across, mean = values[plan.laws[plan.law]].T
    np.testing.assert_allclose(a, (plan.elapsed >= 0) * gamma**plan.elapsed * across**plan.breaks)
    np.testing.assert_allclose([a * mean + b, (a * sigma) ** 2 + q], [mean, sigma**2])


def test_pull_back_is_the_chain_rule():
    rng = np.random.default_rng(1)
    plan, values = random_plan(rng)

    def fields(values):
        return [field for part in assembled(plan, values) for field in part]

    score = Score(*(rng.normal(size=len(field)) for field in fields(values)))
    problem = Problem(plan.law, plan.law, *fields(values))
    expected = [
        np.concatenate(score)
        @ (np.concatenate(fields(values + h)) - np.concatenate(fields(values - h)))
        for h in 1e-6 * np.eye(len(values))
    ]
    found = layout.pull_back(plan, values, problem, score)
    np.testing.assert_allclose(found, np.divide(expected, 2e-6), atol=1e-6)


def test_blocks_are_connected_components():
    row, member = np.random.default_rng(2).integers([[40], [60]], size=(2, 70))
    label = layout.blocks(row, member, 40, 60)[row]
    edges = coo_array((np.ones(70), (row, 40 + member)), (100, 100))
    expected = connected_components(edges, directed=False)[1][row]
    assert len({*expected}) > 3
    assert ((label[:, None] == label) == (expected[:, None] == expected)).all()


def test_group_is_a_stable_sort():
    key = np.random.default_rng(3).integers(7, size=50)
    order, start = layout.group(key, 9)
    assert order.tolist() == np.argsort(key, kind="stable").tolist()
    assert np.diff(start).tolist() == np.bincount(key, minlength=9).tolist()


def linked(seasons, is_match, renews):
    """One member's readings, a unit of time apart, where seasons 0 to 3 all have results."""
    season, row = np.array(seasons), np.arange(len(seasons))
    when = layout.Moments(1.0 * row, season, season, season + 1, np.array(is_match), season > 0)
    return [x.tolist() for x in layout.link(row, 0 * row, np.array([renews]), when)]


def test_only_a_member_that_renews_starts_afresh_after_a_season_away():
    path, previous, elapsed, breaks, arrives = linked([0, 1, 3, 3], [True] * 4, True)
    assert (path, previous) == ([0, 0, 1, 1], [-1, 0, -1, 2])
    assert (elapsed, breaks, arrives) == ([-1, 1, -1, 1], [0, 1, 0, 0], [0, 0, 1, 0])
    path, _, _, breaks, arrives = linked([0, 1, 3, 3], [True] * 4, False)
    assert (path, breaks, arrives) == ([0] * 4, [0, 1, 2, 0], [0] * 4)


def test_a_newcomer_stands_still_until_its_first_match():
    assert linked([1] * 4, [False, False, True, True], True)[2] == [-1, 0, 0, 1]
