"""The paper's smoother as a PyMC step method."""

from typing import Any, ClassVar

import numpy as np
import pytensor.tensor as pt
from pymc.model import modelcontext
from pymc.step_methods.compound import BlockedStep, StepMethodState
from pymc.util import get_random_generator, get_value_vars_from_user_vars
from pytensor.compile.sharedvalue import SharedVariable
from pytensor.graph.traversal import ancestors
from rich.progress import TextColumn
from rich.table import Column

from dtm_pymc.arguments import require_one_of
from dtm_pymc.blocks.process import AbilityProcessRV, Innovations
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.metropolis import Incidence, sweep
from dtm_pymc.kernels.paths import accumulate

STIFF = 0.99  # a correlation between neighbours above which single sites hardly move


class AbilityMetropolis(BlockedStep):
    """Single-site Metropolis-Hastings for an `AbilityProcess` shaped (teams, times).

    Each ability in turn is proposed from the prior given its neighbours, and accepted by the ratio
    of its results' probabilities (Cattelan, Varin and Firth, section 3.3). The step reads the
    process's parameters from the model. The matches given here must be all that depends on it.

    Parameters
    ----------
    vars
        The process. One from `to_pymc` knows its matches, so it needs no other argument.
    home, away, time
        Each match's row, opponent's row and column in the process. Like any other argument,
        they may be `pm.Data`, and then follow `pm.set_data`.
    lower, upper
        The bounds of ``ability[home, time] - ability[away, time] + N(0, noise^2)``; equal if it
        was seen exactly. Like ``noise``, they may depend on variables that other steps sample.
    sweeps
        Sweeps in one step, which thins the chain by as much.
    path_moves
        Whether to propose each team's whole path as well. By default only when neighbouring
        abilities correlate above 0.99, where single sites are stuck.

    Examples
    --------
    >>> step = AbilityMetropolis(ability, home=h, away=a, time=t, lower=lower, upper=upper)
    >>> pm.sample(step=step).sample_stats.accept
    """

    name = "ability_metropolis"
    stats_dtypes_shapes: ClassVar[dict[str, Any]] = {
        "accept": (np.float64, []),
        "path_accept": (np.float64, []),
    }
    _state_class = StepMethodState  # nothing adapts, so the generator is the whole state

    def __init__(
        self,
        vars: Any,
        *,
        home: Any = None,
        away: Any = None,
        time: Any = None,
        lower: Any = None,
        upper: Any = None,
        noise: Any = 1.0,
        sweeps: int = 10,
        path_moves: bool | None = None,
        model: Any = None,
        rng: Any = None,
        blocked: bool = True,
    ) -> None:
        require_one_of("path_moves", path_moves, (True, False, None))
        model = modelcontext(model)
        self.vars = get_value_vars_from_user_vars(vars, model)
        process = model.values_to_rvs[self.vars[0]]
        is_process = isinstance(process.owner.op, AbilityProcessRV) and process.ndim == 2
        if len(self.vars) > 1 or not is_process or sweeps < 1:
            raise InputError(
                "This step takes one AbilityProcess of (teams, times), and sweeps >= 1."
            )
        self.var_names = [self.vars[0].name]
        self.sweeps, self.path_moves, self.rng = sweeps, path_moves, get_random_generator(rng)

        matches: Any = lower, upper, noise, home, away, time
        if any(x is None for x in matches):
            matches = getattr(process.tag, "matches", None)
        if matches is None:
            raise InputError(
                "This step needs home, away, time, lower and upper. A process of to_pymc brings "
                "its own only if each match reads it once for each side, with one noise for all."
            )
        self.non_centred = isinstance(model.rvs_to_transforms[process], Innovations)
        needed = [pt.as_tensor(x) for x in (*process.owner.op.dist_params(process.owner), *matches)]
        needed = model.replace_rvs_by_values(needed)
        sources = set(ancestors(needed))
        self.inputs = [v for v in model.value_vars if v in sources]
        self.constant = not self.inputs and not any(isinstance(v, SharedVariable) for v in sources)
        self.function = model.compile_fn(
            needed, inputs=self.inputs, point_fn=False, mode=None if self.inputs else "FAST_COMPILE"
        )
        self.schedule: list[Any] = []
        self.conditions = self._conditions(model.initial_point())

    def _conditions(self, point: dict[str, Any]) -> tuple[Any, ...]:
        """The sweep's arguments, at the other variables' values and the data as they now are."""
        shape = point[self.var_names[0]].shape
        found = self.function(*(point[v.name] for v in self.inputs))
        a, b, q, lower, upper, noise, *schedule = found
        if not lower.shape == upper.shape == schedule[0].shape:
            raise InputError("lower and upper need one value for each match.")
        schedule.append(shape)
        if not self.schedule or not all(map(np.array_equal, schedule, self.schedule, strict=True)):
            self.incidence, self.schedule = _incidence(*schedule), [*map(np.copy, schedule)]
        a, b, q = (np.array(np.broadcast_to(x, shape), dtype=float, order="C") for x in (a, b, q))
        mean = _accumulated(a, b)  # the sweep moves the paths about this
        lead = mean[schedule[0], schedule[2]] - mean[schedule[1], schedule[2]]
        stiff = shape[1] > 1 and np.median(a[:, 1:], axis=1).max() > STIFF
        path_moves = bool(stiff if self.path_moves is None else self.path_moves)
        return a, q, mean, lower - lead, upper - lead, float(noise), path_moves

    def step(self, point: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, float]]]:
        conditions = self.conditions if self.constant else self._conditions(point)
        a, q, mean, lower, upper, noise, path_moves = conditions
        value = np.array(point[self.var_names[0]], dtype=float, order="C")
        ability = _accumulated(a, np.sqrt(q) * value) if self.non_centred else value - mean
        sites, site_tries, paths, path_tries = sweep(
            ability, a, q, self.incidence, lower, upper, noise, self.sweeps, path_moves, self.rng
        ).tolist()
        stats = {
            "accept": (sites + paths) / max(site_tries + path_tries, 1),
            "path_accept": paths / path_tries if path_tries else np.nan,
        }
        if self.non_centred:
            np.divide(ability - a * np.roll(ability, 1, axis=1), np.sqrt(q), out=value, where=q > 0)
        else:
            value = ability + mean
        return {**point, self.var_names[0]: value}, [stats]

    @staticmethod
    def _progressbar_config(n_chains: int = 1) -> tuple[list[Any], dict[str, list[float]]]:
        column = TextColumn("{task.fields[accept]:.2f}", table_column=Column("Accepted", ratio=1))
        return [column], {"accept": [0.0] * n_chains}

    @staticmethod
    def _make_progressbar_update_functions() -> tuple[Any]:
        return (lambda stats: {"accept": stats["accept"]},)


def _accumulated(a: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return accumulate(np.arange(a.size) - 1, a.ravel(), steps.ravel()).reshape(a.shape)


def _incidence(home: Any, away: Any, time: Any, shape: tuple[int, int]) -> Incidence:
    try:
        at_home, visiting = (np.ravel_multi_index((team, time), shape) for team in (home, away))
    except TypeError, ValueError:
        raise InputError(f"home, away and time must be positions in an array of {shape}.") from None
    node = np.r_[at_home, visiting]
    order = np.argsort(node, kind="stable")
    return Incidence(
        start=np.searchsorted(node[order], np.arange(shape[0] * shape[1] + 1)),
        match=order % len(home),
        opponent=np.r_[visiting, at_home][order],
        sign=np.where(order < len(home), 1.0, -1.0),
    )
