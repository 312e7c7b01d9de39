"""Maximum simulated likelihood, and what to do when the maximum is not a sensible estimate.

EP's deterministic likelihood finds the neighbourhood, and GHK's simulated one has the last word.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dtm_pymc.kernels.jit import Floats, Mask
from dtm_pymc.models.thurstone.design import Design
from dtm_pymc.models.thurstone.likelihood import Approximate, LogLikelihood, Simulated
from dtm_pymc.models.thurstone.newton import Summit, ascend, at, curvature
from dtm_pymc.models.thurstone.parameters import FASTEST
from dtm_pymc.models.thurstone.profile import Profile

LARGE, HUGE = 1.282, 5.0  # sds, in their units; the first is beyond 80% of the prior
_PENALISED = "so the fit is penalised by the default priors"


class Estimate(NamedTuple):
    """The result of estimation, in working coordinates."""

    u: Floats
    information: Floats
    free: Mask  # not held by the user
    priors: Mask  # whose priors were needed for any maximum to exist
    on_ridge: bool  # if so, all priors were used
    maximum: float  # of the likelihood, wherever that lies
    top: float  # the same by EP, with `priors`: what profiles are measured from


def _companions(design: Design, u: Floats) -> Mask:
    """The correlations of processes that have no variance, which the data cannot speak to."""
    idle = np.zeros(len(u), dtype=bool)
    for process in design.structure.processes:
        if process.sigma >= 0 and u[process.sigma] == 0:
            idle[[i for i in (process.gamma, process.across_break) if i >= 0]] = True
    return idle


def interior(design: Design, u: Floats, free: Mask) -> Mask:
    """The parameters that have standard errors."""
    return free & ~(design.structure.space.even & (u == 0)) & ~_companions(design, u)


def climb(
    objective: Approximate | Simulated, u: Floats, free: Mask, guess: Floats | None = None
) -> Summit:
    """The maximum, exactly on the boundary where that is as good, with fresh curvature."""
    design, even, step = objective.design, objective.space.even, objective.engine.step
    moving, precision = free & ~_companions(design, u), objective.engine.precision
    summit = curvature(objective, u, step, moving) if guess is None else at(objective, u, guess)
    for _ in range(4):
        summit = ascend(objective, summit, moving, precision, steps=30)
        distance = summit.u**2 * np.diag(summit.information)
        for i in np.flatnonzero(moving & even & ((distance < 0.05) | (np.abs(summit.u) < 0.01))):
            edge = at(objective, summit.u * (np.arange(len(u)) != i), summit.information)
            summit = edge if edge.value > summit.value - 1e-5 else summit
        u = np.where(even, np.abs(summit.u), summit.u)
        u[free & _companions(design, u)] = 0
        moving = interior(design, u, free)
        summit = curvature(objective, u, step, moving)
        if ascend(objective, summit, moving, 2 * precision, steps=0).converged:
            return summit._replace(converged=True)
    return summit


def _unmeasured(design: Design) -> tuple[Mask, list[str]]:
    """Parameters whose maximum is plainly infinite or zero, and why."""
    structure, rows = design.structure, design.rows
    space, notes = structure.space, []
    priors = np.zeros(len(space.names), dtype=bool)
    seen = np.bincount(design.category[design.ordinal], minlength=len(structure.classes))
    if not (structure.real_valued or (seen + seen[::-1]).all()):
        priors |= space.positive | space.real
        notes.append(f"Some kinds of result have not occurred yet, {_PENALISED}.")
    if structure.fixed_abilities and not structure.real_valued:
        won, lost = rows.value >= 0, rows.value <= 0
        edges = np.r_[rows.home[won], rows.away[lost]], np.r_[rows.away[won], rows.home[lost]]
        beats = coo_array((np.ones(len(edges[0])), edges), (len(design.teams),) * 2)
        group = connected_components(beats, connection="strong")[1]
        main = np.bincount(group[rows.home]).argmax()
        if apart := [t for t in design.teams[group != main] if t in structure.fixed_abilities]:
            priors |= space.ability
            notes.append(
                f"No chain of results leads both ways between most teams and {', '.join(apart[:8])}"
                f"{' and others' * (len(apart) > 8)}, as when a team wins or loses every match. "
                f"Their abilities have no finite maximum, {_PENALISED} of the abilities."
            )
    return priors, notes


def _higher_mode(objective: Approximate, summit: Summit, free: Mask) -> tuple[Summit, bool]:
    """When sigma is poorly measured, the ridge may hold a second and higher maximum.

    Also says whether sigma was found to have no upper limit.
    """
    i = objective.space.index.get("sigma")
    if i is None or not free[i] or "gamma" not in objective.space.index:
        return summit, False
    profile = Profile(objective, summit, free, summit.value, i)
    if summit.u[i] < 3 * profile.se and (far := profile.far_end()):
        other = climb(objective, far.u, free)
        return other if other.value > summit.value + 0.01 else summit, True
    return summit, False


def _collapsed(design: Design, u: Floats) -> Mask:
    """Noises that shrink to nothing, as when abilities can fit a few real values exactly."""
    noises = [channel.noise for channel in design.structure.channels]
    return np.isin(np.arange(len(u)), noises) & (u < np.log(0.003))


def _on_ridge(objective: Approximate, summit: Summit, free: Mask) -> bool:
    """Whether a sigma has no upper limit, at an estimate that is implausible or arbitrary.

    After two or three rounds the ridge is level, and the other parameters slide along it too. A
    large sigma is plausible if the results rule out an ordinary one, as in a lopsided league.
    """
    level = _loose(objective, summit, free).any()
    for _, _, sigma, gamma, *_ in objective.design.structure.processes:
        if sigma < 0 or not (free[sigma] and objective.space.sd[sigma]):
            continue
        odd = level or summit.u[sigma] > HUGE
        odd = odd or (gamma >= 0 and free[gamma] and summit.u[gamma] > FASTEST)
        if odd or summit.u[sigma] > LARGE:
            profile = Profile(objective, summit, free, summit.value, sigma)
            if (odd or profile.admits(profile.at(1.0))) and profile.far_end():
                return True
    return False


def _loose(objective: Approximate, summit: Summit, free: Mask) -> Mask:
    """Effects and cut points that the data leave vaguer than their priors, of variance 1 or so."""
    vague = np.diag(np.linalg.inv(summit.information)) > 1
    return vague & free & ~objective.space.even & ~objective.priors


def maximise(
    simulated: Simulated, start: Floats, free: Mask, guess: Floats | None = None
) -> tuple[Estimate, LogLikelihood, list[str]]:
    """Estimate the free parameters. ``guess`` is the information of an earlier, similar fit."""
    objective = simulated.base
    design, space = objective.design, objective.space
    priors, notes = _unmeasured(design)
    objective.priors = priors = priors & free
    summit = climb(objective, start, free, guess)
    if (collapsed := _collapsed(design, summit.u) & free).any():
        # A prior is enough to keep a noise off zero, unless the likelihood is unbounded there.
        objective.priors = priors = priors | collapsed
        summit = climb(objective, np.where(collapsed, space.start, start), free)
        names = ", ".join(np.array(space.names)[collapsed])
        if _collapsed(design, summit.u)[collapsed].any():
            objective.priors = priors = priors & ~collapsed
            free, start = free & ~collapsed, np.where(collapsed, 0.0, start)
            summit = climb(objective, start, free)
            notes.append(
                f"Too few results to estimate {names}, which is held at their typical size."
            )
        else:
            notes.append(f"These results do not pin down {names}, {_PENALISED}.")
    summit, unbounded = _higher_mode(objective, summit, free)
    maximum, top = summit.value - float(space.penalty(summit.u)[0] @ priors), summit.value

    fresh = np.where(free, space.start, start)
    if on_ridge := _on_ridge(objective, summit, free):
        objective.priors = free
        summit = climb(objective, fresh, free)
        notes.append(
            "These results cannot tell abilities from noise: the likelihood has a "
            f"ridge along which sigma grows without end, {_PENALISED}."
        )
    elif (loose := _loose(objective, summit, free)).any():
        objective.priors = priors = priors | loose
        summit = climb(objective, fresh, free)
        top = summit.value
        names = ", ".join(np.array(space.names)[loose][:8])
        notes.append(f"These results do not pin down {names}, {_PENALISED}.")
    elif unbounded:
        notes.append("The interval of sigma has no upper end; full Bayes allows for such doubt.")

    log_likelihood = simulated.estimate(space.natural(summit.u))
    if objective.engine.simulates and log_likelihood.se > 1e-9:
        summit = _polish(simulated, summit, free)
        log_likelihood = simulated.estimate(space.natural(summit.u))
    if not objective.priors.any():
        maximum = log_likelihood.value
    if not summit.converged:
        notes.append("The search for the maximum did not converge; treat the estimates with care.")
    estimate = Estimate(summit.u, summit.information, free, priors, on_ridge, maximum, top)
    return estimate, log_likelihood, notes


def _polish(simulated: Simulated, summit: Summit, free: Mask) -> Summit:
    """Go on from EP's maximum to that of the simulated likelihood."""
    objective, u = simulated.base, summit.u
    if not simulated.tilt:  # a noisier likelihood need not peak on the same boundary
        return climb(simulated, np.where(free & objective.space.even & (u == 0), 0.1, u), free)
    simulated.free = moving = interior(objective.design, u, free)
    # The step costs a simulation a parameter. In standard errors, it is about the gap between the
    # two likelihoods, which on an ordinary season is far below the precision of the search.
    estimate = simulated.estimate(objective.space.natural(u))
    if abs(estimate.value - summit.value) + estimate.se < 0.002:
        return summit
    found = ascend(simulated, at(simulated, u, summit.information), moving, 0.006, steps=10)
    if found.u is u:
        return summit
    u = np.where(objective.space.even, np.abs(found.u), found.u)
    return curvature(objective, u, objective.engine.step, moving)._replace(
        converged=found.converged
    )


def boundary_notes(design: Design, estimate: Estimate) -> list[str]:
    """What it means that a parameter is on its boundary."""
    space, u = design.structure.space, estimate.u
    edge = estimate.free & space.even & (u == 0) & ~_companions(design, u)
    meanings = {
        "gamma": "drift",
        "sigma": "a difference between the teams",
        "sigma_home": "a difference between the teams' home advantages",
        "sigma_drift": "a change in the home advantage",
    }
    return [
        f"{name} is estimated at {int(space.correlation[i])}"
        + (f": no evidence of {meanings[name]}." if name in meanings else ", its boundary.")
        for i, name in enumerate(space.names)
        if edge[i]
    ]
