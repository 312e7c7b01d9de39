"""A variant of the model, spelled out as parameters, latent processes and cut points."""

from typing import Literal, NamedTuple

import numpy as np

from dtm_pymc.kernels.jit import Floats, Ints
from dtm_pymc.models.thurstone.options import Options
from dtm_pymc.models.thurstone.parameters import FASTEST, Parameter, Space
from dtm_pymc.models.thurstone.setting import Setting

# These follow the parameters in every vector of values, so that a position can name either.
CONSTANTS = np.array([0.0, 1.0])
ZERO, ONE = -2, -1
SHARED = 0.8  # of a channel's noise variance, open to the later channels of the same match


class Process(NamedTuple):
    """Independent Ornstein-Uhlenbeck paths, one for each member of a scope.

    Integers are positions in the vector of values.
    """

    scope: Literal["team", "host", "league", "match"]
    loadings: dict[int, int]  # by channel
    sigma: int
    gamma: int = ONE
    across_break: int = ONE  # a further correlation, from one season to the next
    entry: tuple[int, int] | None = None  # a newcomer's mean and sd, if teams start afresh
    gain: float = 1.0


class Channel(NamedTuple):
    """A kind of observation. The first is the result; side measurements follow."""

    home: int
    noise: int
    own: float = 1.0  # the share of its noise variance that no match effect carries


class Structure:
    """What the options come to in a setting."""

    def __init__(self, options: Options, setting: Setting) -> None:
        self.options, self.setting = options, setting
        self.real_valued = options.outcome == "difference"
        self.unit = setting.units.get("outcome", 1.0)
        self._parameters: list[Parameter] = []

        home = self._add("home", "real", 0.3, self.unit) if setting.venues else ZERO
        self._draws, self._widths = self._cut_parameters()
        noise = ONE
        if self.real_valued:
            noise = self._add("noise", "positive", -0.2, self.unit)
        self.channels = [Channel(home, noise)]
        self._loadings = {0: ONE}
        self.processes = [*self._abilities(), *self._home_effects()]
        self.processes += self._measurements()
        if options.match_effect and setting.measurements:
            self.processes += self._match_effects()
        self.coefficients = [
            self._add(name, "real", 0.0, self.unit / setting.units.get(name, 1.0))
            for name in map(str, options.covariates)
        ]
        self.fixed_abilities = {
            team: self._add(f"ability[{team}]", "real", 0.0, 2 * self.unit)
            for team in setting.fixed_teams
        }
        self.space = Space(self._parameters)
        self.cut_matrix = self._cut_matrix()

    def _add(self, *fields: object) -> int:
        self._parameters.append(Parameter(*fields))  # type: ignore[arg-type]
        return len(self._parameters) - 1

    def _decay(self, name: str, start: float, speed: float = 1.0, *, slow: bool = False) -> int:
        """A ``slow`` process is held back from turning into noise shared by a match or a day."""
        horizon = self.setting.horizon / 2 / speed  # the prior is uniform across half a season
        start *= max(1, self.setting.times / 150) ** 0.5  # a very long season has room to drift
        reach = FASTEST if slow else np.inf
        return self._add(name, "correlation", start, horizon, reach) if horizon > 0 else ONE

    def _cut_parameters(self) -> tuple[list[int], list[int]]:
        """The draw margin of each era, and the width of each class of win but the last."""
        draws = []
        if self.setting.draws and not self.real_valued:
            names = [f"draw_{season}" for season in self.setting.eras[:-1]]
            now = self._add("draw", "positive", -0.9)
            draws = [*(self._add(name, "positive", -0.9) for name in names), now]
        widths = range(1, len(self.options.margins) + 1)
        return draws, [self._add(f"width_{i}", "positive", -0.5) for i in widths]

    def _abilities(self) -> list[Process]:
        options, several = self.options, self.setting.seasons > 1
        if options.abilities == "static":
            return []
        processes = []
        for scale in range(options.time_scales):
            suffix = f"_{scale + 1}" if scale else ""
            sigma = self._add(f"sigma{suffix}", "sd", 0.15 if scale else 0.4, self.unit)
            process = Process("team", self._loadings, sigma)
            if options.abilities == "dynamic":
                gamma = self._decay(f"gamma{suffix}", 0.2 if several else 0.5, 16**scale)
                process = process._replace(gamma=gamma)
            if options.season_break and several:
                across = self._add(f"gamma{suffix}_break", "correlation", 0.2 * 3**scale)
                process = process._replace(across_break=across)
            if self.setting.arrivals:
                entry = (ZERO, sigma) if scale else (
                    self._add("newcomer", "real", -0.3, self.unit),
                    self._add("sigma_newcomer", "sd", 0.2, self.unit),
                )  # fmt: skip
                process = process._replace(entry=entry)
            processes.append(process)
        return processes

    def _home_effects(self) -> list[Process]:
        options, processes = self.options, []
        if options.team_home and self.setting.venues:
            sigma = self._add("sigma_home", "sd", 0.3, self.unit / 2)
            processes.append(Process("host", self._loadings, sigma))
        usual = self.setting.seasons > 1 and options.abilities != "static"
        if self.setting.venues and (usual if options.home_drift is None else options.home_drift):
            sigma = self._add("sigma_drift", "sd", 0.2, self.unit / 2)
            gamma = self._decay("gamma_drift", 0.3, slow=True)
            processes.append(Process("league", self._loadings, sigma, gamma))
        return processes

    def _measurements(self) -> list[Process]:
        """Open a channel for each side measurement, which reads what the result reads."""
        processes: list[Process] = []
        for channel, name in enumerate(self.setting.measurements, start=1):
            unit = self.setting.units.get(name, 1.0)
            home = self._add(f"{name}_home", "real", 0.3, unit) if self.setting.venues else ZERO
            self._loadings[channel] = self._add(
                f"{name}_loading", "real", 0.5, 2 * unit / self.unit
            )
            noise = self._add(f"{name}_noise", "positive", -1.5 if name == "odds" else -0.3, unit)
            self.channels.append(Channel(home, noise))
            if self.options.measurement_bias == "shared" and processes:
                # Without a wall, this ratio would run away whenever the first has no bias.
                ratio = unit / self.setting.units.get(self.setting.measurements[0], 1.0)
                processes[0].loadings[channel] = self._add(f"{name}_bias", "real", 0.5, ratio, 2.0)
            elif self.options.measurement_bias:
                sigma = self._add(f"sigma_{name}", "sd", 0.15, unit)
                entry = (ZERO, sigma) if self.setting.arrivals else None
                gamma = self._decay(f"gamma_{name}", 0.5, slow=True)
                processes.append(Process("team", {channel: ONE}, sigma, gamma, entry=entry))
        return processes

    def _match_effects(self) -> list[Process]:
        """Correlate a match's noises: as in a Cholesky factor, each loads on the earlier ones."""
        names, processes = self.setting.measurements, []
        units = [self.unit, *(self.setting.units.get(name, 1.0) for name in names)]
        for i, earlier in enumerate(("result", *names[:-1])):
            loadings = {i: ONE} | {
                j: self._add(f"{name}_on_{earlier}", "real", 0.0, units[j] / units[i])
                for j, name in enumerate(names, start=1)
                if j > i
            }
            processes.append(Process("match", loadings, self.channels[i].noise, gain=SHARED**0.5))
            self.channels[i] = self.channels[i]._replace(own=1 - SHARED)
        return processes

    def _cut_matrix(self) -> Floats:
        """The cut points, shaped (eras, cuts), as linear functions of the parameters."""
        above = np.zeros((len(self.setting.eras), len(self._widths) + 1, len(self._parameters)))
        for era, draw in enumerate(self._draws):
            above[era, :, draw] = 1
        for i, width in enumerate(self._widths):
            above[:, i + 1 :, width] = 1
        below = -above[:, ::-1]
        return np.concatenate([below if self.setting.draws else below[:, :-1], above], axis=1)

    @property
    def classes(self) -> Floats:
        """The smallest margin of each ordered class, from the heaviest home defeat upwards."""
        wins = np.array([1, *self.options.margins], dtype=float)
        return np.concatenate([-wins[::-1], [0.0] if self.setting.draws else [], wins])

    def classify(self, margin: Floats) -> Ints:
        """The position of each margin among the `classes`."""
        wins = len(self.options.margins) + 1
        size = np.searchsorted(self.options.margins, np.abs(margin), side="right")
        upwards = np.where(margin > 0, wins + self.setting.draws + size, wins)
        return np.where(margin < 0, wins - 1 - size, upwards)

    def era(self, season: Ints) -> Ints:
        return np.maximum(np.searchsorted(self.setting.eras, season, side="right") - 1, 0)

    def cut_points(self, theta: Floats, season: Ints) -> Floats:
        """The cuts between the classes, shaped (..., rows, cuts).

        A real-valued difference is a draw when it rounds to zero.
        """
        if self.real_valued:
            cuts = np.array([-0.5, 0.5] if self.setting.draws else [0.0])
            return np.broadcast_to(cuts, (*theta.shape[:-1], len(season), len(cuts)))
        return np.einsum("ecp,...p->...ec", self.cut_matrix, theta)[..., self.era(season), :]
