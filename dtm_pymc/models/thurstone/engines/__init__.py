"""The ways to solve a design, and the choice among them."""

import numpy as np

from dtm_pymc.arguments import require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.models.thurstone.design.design import Design
from dtm_pymc.models.thurstone.engines.base import Engine
from dtm_pymc.models.thurstone.engines.bundled import Bundled
from dtm_pymc.models.thurstone.engines.factorised import Factorised
from dtm_pymc.models.thurstone.engines.independent import Independent, Logistic
from dtm_pymc.models.thurstone.engines.joint import Blocked, Joint
from dtm_pymc.models.thurstone.engines.pooled import Pooled

ENGINES: dict[str, type[Engine]] = {
    engine.__name__: engine
    for engine in (Joint, Blocked, Factorised, Bundled, Pooled, Independent, Logistic)
}
METHODS = ("auto", "ghk", "factorised")
MAX_JOINT_NUMBERS = 250_000_000  # 2 GB of covariance columns
MAX_POOLED = 2500  # paths
MAX_BUNDLED = 24  # paths of one competitor


def _work(design: Design) -> float:
    """The operations in a Kalman pass over every match."""
    return float(design.count.sum()) * design.size**2


def _factorised(design: Design) -> type[Engine]:
    """A competitor's paths stay together, if it has several and they are few enough."""
    sizes = [len(p.labels) or 1 for p in design.declaration.processes.values() if p.scope == "team"]
    return Bundled if 1 < sum(sizes) <= MAX_BUNDLED else Factorised


def _rows_a_match(design: Design) -> int:
    return sum(observation.outcome.width for observation in design.declaration.observations)


def is_tied(design: Design) -> bool:
    """Whether factorising by competitor would mislead.

    It forgets that a match's rows read the same teams. That matters if some rows are precise, as
    measurements are, or if a fast time scale could pass for the match's own luck.
    """
    m = design.declaration
    rated = [m.processes[i] for i in m.views["ability"].weights if i in m.processes]
    scales = sum(process.scope == "team" and not process.labels for process in rated)
    own = len(m.observations) > 1 and m.mapping.jacobian is None
    return bool(m.facts.measurements) or own or (_rows_a_match(design) > 1 and scales > 1)


def choose(design: Design, method: str) -> type[Engine]:
    """GHK while a pass over the joint state is quick, unless ``method`` says otherwise."""
    require_one_of("method", method, METHODS)
    m, d, work = design.declaration, design.size, _work(design)
    if not d:
        return Logistic if m.result.outcome.link == "logit" else Independent
    fits = 5 * design.count.sum() * d + 3 * d * d <= MAX_JOINT_NUMBERS
    if method == "ghk":
        if not fits:
            raise InputError(
                f"GHK cannot hold {design.count.sum():,.0f} observations of {d:,} concurrent "
                'abilities in 2 GB; use method="factorised".'
            )
        return Joint
    if is_tied(design) and fits and work <= 3e10:
        return Blocked if method == "factorised" else Joint
    if method == "factorised":
        return _factorised(design)
    untimed = (
        _rows_a_match(design) == 1
        and not np.ptp(design.when.time)
        and design.path.max() < MAX_POOLED
    )
    if untimed and work > 1e7:
        return Pooled
    quick = work <= (1e9 if d <= 128 else 1e8)
    return Joint if fits and quick else _factorised(design)


def scout(engine: Engine) -> Engine:
    """A much quicker engine whose likelihood has nearly the same shape; or else this one."""
    design = engine.design
    quicker = _work(design) > max(1500 * len(design.slot), 3e7)
    alike = len(design.declaration.observations) == 1
    return _factorised(design)(design) if engine.simulates and quicker and alike else engine
