"""One table of diagnostics for a whole posterior, and one verdict."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from dtm_pymc.display import Displayed
from dtm_pymc.errors import InputError
from dtm_pymc.models.weights import effective_size, pareto_k
from dtm_pymc.studies.diagnostics import mixing
from dtm_pymc.studies.diagnostics.labelled import blocks, posterior_of
from dtm_pymc.studies.diagnostics.series import FEWEST_DRAWS, Array

type Finding = tuple[bool, str]  # Whether a check passed, and a sentence on it.

_LEAST_SIZE = 100
_MOST_R_HAT = 1.1
_MOST_PARETO_K = 0.7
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


def diagnose(draws: Any, *, alpha: float = 0.01) -> Diagnosis:
    """Check every variable of a posterior, and say whether the draws can be used.

    Parameters
    ----------
    draws
        An ArviZ object, the result of ``sample``, or an array as for `geweke`. If it has a group
        ``importance`` with ``log_weight``, those weights are checked too.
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
        findings = [(False, f"Chains of {length} draws are too short: {FEWEST_DRAWS} are needed.")]
    elif not names:
        findings.append((False, "No variable moves, so there is nothing to test."))
    else:
        table, tests = _measure(names, values, alpha)
        findings = [_agreement(table, tests, alpha), *_precision(table), *findings]
    findings += _sampler_findings(getattr(draws, "idata", draws))

    passed = all(ok for ok, _ in findings)
    sentences = [text for _, text in sorted(findings, key=lambda finding: finding[0])]
    opening = "The draws pass." if passed else "The draws fail."
    return Diagnosis(table, passed, " ".join([opening, *sentences]))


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


def _measure(names: list[str], values: list[Array], alpha: float) -> tuple[pd.DataFrame, float]:
    """The table, and the number of independent tests that its rows amount to."""
    parts, means = [], []
    for x in blocks(values):
        moments = {"mean": x.mean(axis=(1, 2)), "sd": x.std(axis=(1, 2), ddof=1)}
        columns = moments | mixing.classical(x) | mixing.efficiency(x)
        parts.append(pd.DataFrame(columns | {"p": mixing.disagreement(x)}))
        means.append(mixing.batch_means(x))
    tests = mixing.independent_tests(np.concatenate(means))

    table = pd.concat(parts).set_axis(pd.Index(names, name="variable"))
    table["p_adjusted"] = np.minimum(tests * table["p"], 1)
    table["passed"] = (table["p_adjusted"] > alpha) & ~_scarce(table) & ~_apart(table)
    return table.sort_values(["passed", "p", "ess_bulk"])[_COLUMNS], tests


def _sizes(table: pd.DataFrame) -> pd.Series:
    return table[["ess_bulk", "ess_tail"]].min(axis=1)


def _scarce(table: pd.DataFrame) -> pd.Series:
    return ~(_sizes(table) >= _LEAST_SIZE)


def _apart(table: pd.DataFrame) -> pd.Series:
    return table["r_hat"] > _MOST_R_HAT


def _agreement(table: pd.DataFrame, tests: float, alpha: float) -> Finding:
    if failing := list(table.index[~(table["p_adjusted"] > alpha)]):
        return False, f"Chains drift or disagree beyond chance in {_some(failing)}."
    if len(table) == 1:
        return True, f"There is no drift or disagreement at the {100 * alpha:g}% level."
    return True, (
        f"No drift or disagreement goes beyond chance, at the {100 * alpha:g}% level, for "
        f"{len(table):,} variables that behave like {tests:,.0f} independent ones."
    )


def _precision(table: pd.DataFrame) -> list[Finding]:
    least, most = _sizes(table).min(), table["r_hat"].max()
    findings = [(True, f"The least effective size is {least:,.0f}, the largest R-hat {most:.3f}.")]
    if scarce := list(table.index[_scarce(table)]):
        text = f"Run longer: there are under {_LEAST_SIZE} effective draws of {_some(scarce)}."
        findings.append((False, text))
    if apart := list(table.index[_apart(table)]):
        findings.append((False, f"R-hat is above {_MOST_R_HAT} for {_some(apart)}."))
    return findings


def _sampler_findings(tree: Any) -> list[Finding]:
    """What the importance weights and the divergences say, where there are any."""
    groups = tree.children if isinstance(tree, xr.DataTree) else {}
    findings = []
    if "log_weight" in groups.get("importance", ()):
        findings.append(_weights(tree["importance/log_weight"].to_numpy()))
    if "diverging" in groups.get("sample_stats", ()):
        count = int(tree["sample_stats/diverging"].sum())
        findings += [(False, f"The sampler diverged in {count:,} of its draws.")] if count else []
    return findings


def _weights(log_weights: Array) -> Finding:
    size, k = effective_size(log_weights), pareto_k(log_weights)
    # A few weights that are nearly equal do no harm: the draws' own effective size covers that.
    passed = size >= min(_LEAST_SIZE, log_weights.size / 2) and not k > _MOST_PARETO_K
    tail = "no tail to fit" if np.isnan(k) else f"a Pareto k of {k:.2f}"
    return passed, (
        f"The importance weights {'' if passed else 'are too uneven: they '}have an effective size "
        f"of {size:,.0f} out of {log_weights.size:,}, and {tail}."
    )


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
