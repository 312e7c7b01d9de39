"""One table of diagnostics for a whole posterior, and one verdict."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from dtm_pymc.display import Displayed
from dtm_pymc.errors import InputError
from dtm_pymc.models.weights import effective_size
from dtm_pymc.progress import working
from dtm_pymc.studies.diagnostics import mixing
from dtm_pymc.studies.diagnostics.labelled import blocks, posterior_of
from dtm_pymc.studies.diagnostics.series import FEWEST_DRAWS, Array

type Finding = tuple[bool, str]  # Whether a check passed, and a sentence on it.

_LEAST_SIZE = 100
_SIZE_ERROR = 0.3  # roughly the sd of the log of an estimated effective size, near that least one
_MOST_R_HAT = 1.1
_RUN_LONGER = "Run again with more draws"
_COLUMNS = ["mean", "sd", "geweke_z", "hw_stationary", "hw_start", "hw_p_value"]
_COLUMNS += ["r_hat", "ess_bulk", "ess_tail", "mcse_mean", "p_adjusted", "passed"]


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Displayed):
    """The outcome of `diagnose`.

    Attributes
    ----------
    table
        A row for each variable that varies, worst first: ``mean`` and ``sd``; the worst chain's
        ``geweke_z``, ``hw_stationary``, ``hw_start`` and ``hw_p_value``; ``r_hat``, ``ess_bulk``,
        ``ess_tail`` and ``mcse_mean``; ``p_adjusted``, the evidence of drift or disagreement after
        allowing for all the other variables; and ``passed``.
    passed
        Whether the draws as a whole can be used.
    verdict
        The same, with reasons, in plain words.
    """

    table: pd.DataFrame
    passed: bool
    verdict: str

    def _display(self) -> tuple[str, pd.DataFrame]:
        return self.verdict, self.table.head(10).round(3)


def diagnose(draws: Any, *, alpha: float = 0.001) -> Diagnosis:
    """Check every variable of a posterior, and say whether the draws can be used.

    Parameters
    ----------
    draws
        An ArviZ object, the result of ``sample``, or an array as for `geweke`. If it has
        ``log_weight`` in a group ``importance``, and no ``sample_stats``, the weights count too.
    alpha
        About the chance that well-mixed chains fail, however many variables they have.

    Examples
    --------
    >>> print(diagnose(fit.smooth()).verdict)
    """
    if not 0 < alpha < 1:
        raise InputError("alpha must be between 0 and 1.")
    posterior = posterior_of(draws)
    names, values, findings = screen(posterior)
    table = pd.DataFrame(columns=_COLUMNS)
    if (length := posterior.sizes["draw"]) < FEWEST_DRAWS:
        text = f"Chains of {length} draws are too short: run again with at least {FEWEST_DRAWS}."
        findings = [(False, text)]
    elif not names:
        findings.append((False, "No variable moves, so there is nothing to test."))
    else:
        with working("Diagnosing"):
            arrays = {name: key for key, array in posterior.items() for name in _names(array)}
            table, tests = _measure(names, values, arrays, alpha)
        findings = [_agreement(table, tests, alpha), *_precision(table), *findings]
    findings += _sampler_findings(getattr(draws, "idata", draws))

    passed = all(ok for ok, _ in findings)
    sentences = [text for _, text in sorted(findings, key=lambda finding: finding[0])]
    opening = "The draws pass." if passed else "The draws fail."
    return Diagnosis(table[_COLUMNS], passed, " ".join([opening, *sentences]))


def screen(posterior: xr.Dataset) -> tuple[list[str], list[Array], list[Finding]]:
    """The names and (chain, draw) values of the variables that can be tested."""
    names, values, constant, broken = [], [], [], []
    for variable in posterior.values():
        x = variable.to_numpy().reshape(*variable.shape[:2], -1)
        low, high = x.min(axis=(0, 1)), x.max(axis=(0, 1))
        absent = np.isnan(x).all(axis=(0, 1))
        for i, name in enumerate(_names(variable)):
            if absent[i]:
                continue
            if not (np.isfinite(low[i]) and np.isfinite(high[i])):
                broken.append(name)
            elif low[i] == high[i]:
                constant.append(name)
            else:
                names.append(name)
                values.append(x[..., i])
    findings = [(False, f"Some draws are not finite: {_some(broken)}.")] if broken else []
    if constant:
        findings.append((True, f"Constant, and so not tested: {_some(constant)}."))
    return names, values, findings


def _names(variable: xr.DataArray) -> list[str]:
    labels = [variable[dim].to_index().astype(str) for dim in variable.dims[2:]]
    if not labels:
        return [str(variable.name)]
    return [f"{variable.name}[{', '.join(label)}]" for label in product(*labels)]


def _measure(
    names: list[str], values: list[Array], arrays: dict[str, Any], alpha: float
) -> tuple[pd.DataFrame, float]:
    """The table, and the number of independent tests that its rows amount to."""
    parts, means = [], []
    for x in blocks(values):
        moments = {"mean": x.mean(axis=(1, 2)), "sd": x.std(axis=(1, 2), ddof=1)}
        # Ranks, because one excursion into a long tail would otherwise pass for drift.
        ranked = mixing.normal_scores(x)
        columns = moments | mixing.classical(x) | mixing.efficiency(x, ranked)
        parts.append(pd.DataFrame(columns | {"p": mixing.disagreement(ranked)}))
        means.append(mixing.batch_means(ranked))
    tests = mixing.independent_tests(np.concatenate(means))

    table = pd.concat(parts).set_axis(pd.Index(names, name="variable"))
    table["p_adjusted"] = np.minimum(tests * table["p"], 1)
    table["needed"] = _needed(_sizes(table), arrays, tests)
    table["passed"] = (table["p_adjusted"] > alpha) & ~_scarce(table) & ~_apart(table)
    table["together"] = ~_apart(table)
    return table.sort_values(["passed", "together", "p", "ess_bulk"]), tests


def _sizes(table: pd.DataFrame) -> pd.Series:
    return table[["ess_bulk", "ess_tail"]].min(axis=1)


def _needed(sizes: pd.Series, arrays: dict[str, Any], tests: float) -> pd.Series:
    """The effective size that each variable must show.

    Sizes are estimates, and the least of many falls short by chance. So where an array's median
    is enough, its entries are excused as much as the largest of so many errors.
    """
    by_array = sizes.groupby(arrays)
    largest_error = np.sqrt(2 * np.log(np.minimum(by_array.transform("size"), tests)))
    excused = by_array.transform("median") >= _LEAST_SIZE
    return _LEAST_SIZE * np.exp(-_SIZE_ERROR * largest_error * excused)


def _scarce(table: pd.DataFrame) -> pd.Series:
    return ~(_sizes(table) >= table["needed"])


def _apart(table: pd.DataFrame) -> pd.Series:
    return table["r_hat"] > _MOST_R_HAT


def _agreement(table: pd.DataFrame, tests: float, alpha: float) -> Finding:
    if failing := list(table.index[~(table["p_adjusted"] > alpha)]):
        return False, (
            f"Chains drift or disagree beyond chance in {_some(failing)}: the adjusted p-value is "
            f"{table['p_adjusted'].min():.1g}, and must be above {alpha:g}. {_RUN_LONGER}, or "
            "discard the start of each chain."
        )
    if len(table) == 1:
        return True, f"There is no drift or disagreement at the {100 * alpha:g}% level."
    return True, (
        f"No drift or disagreement goes beyond chance, at the {100 * alpha:g}% level, for "
        f"{len(table):,} variables that behave like {tests:,.0f} independent ones."
    )


def _precision(table: pd.DataFrame) -> list[Finding]:
    least, most = _sizes(table).min(), table["r_hat"].max()
    findings = []
    if scarce := list(table.index[_scarce(table)]):
        findings.append(
            f"There are too few effective draws of {_some(scarce)}: the first has "
            f"{_sizes(table)[scarce[0]]:.0f}, where {table['needed'][scarce[0]]:.0f} are needed. "
            f"{_RUN_LONGER}."
        )
    if apart := list(table.index[_apart(table)]):
        findings.append(
            f"R-hat is up to {most:.3g} for {_some(apart)}, and must be at most {_MOST_R_HAT}. "
            "Look at their traces for a chain that is stuck or has found another mode."
        )
    good = f"The least effective size is {least:,.0f}, the largest R-hat {most:.3f}."
    return [(False, text) for text in findings] or [(True, good)]


def _sampler_findings(tree: Any) -> list[Finding]:
    """What a sampler's statistics say; or the importance weights, if there is no sampler.

    A chain that accepts or rejects its proposals has already corrected for their weights, and if
    those are too uneven it sticks, which its own draws show.
    """
    groups = tree.children if isinstance(tree, xr.DataTree) else {}
    if "sample_stats" not in groups:
        weighted = "log_weight" in groups.get("importance", ())
        return [_weights(tree["importance/log_weight"].to_numpy())] if weighted else []
    stats, findings = tree["sample_stats"], []
    if "diverging" in stats and (count := int(stats["diverging"].sum())):
        findings.append(
            f"The sampler diverged in {count:,} of its draws, and must in none. Raise "
            "target_accept, or use a non-centred form of the model."
        )
    # What never moves is set aside as constant, so this is the only sign of a wholly stuck step.
    if "accepted" in stats and not stats["accepted"].isel(draw=slice(1, None)).any("draw").all():
        findings.append("A chain accepted none of its proposals. Run again with another seed.")
    return [(False, text) for text in findings]


def _weights(log_weights: Array) -> Finding:
    # A few weights that are nearly equal do no harm: the draws' own effective size covers that.
    size, needed = effective_size(log_weights), min(_LEAST_SIZE, log_weights.size / 2)
    text = f"The importance weights have an effective size of {size:,.0f} of {log_weights.size:,}"
    if size >= needed:
        return True, f"{text}."
    return False, f"{text}, where {needed:.0f} are needed. {_RUN_LONGER}."


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
