"""The section on posterior draws: every variable's tests and trace, with the parameters first."""

from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.kernels.jit import Floats
from dtm_pymc.presentation import plots
from dtm_pymc.presentation.plots import style
from dtm_pymc.presentation.report.evidence import Evidence
from dtm_pymc.presentation.report.page import Chart, Chooser, Section, Table, Tabs
from dtm_pymc.studies.checks import chains_of, labelled_chains, parameters_in

COLUMNS = {
    "geweke_z": ("Geweke z", "z.2f"),
    "hw_stationary": ("H-W stationary", ""),
    "hw_start": ("H-W start", ",.0f"),
    "hw_p_value": ("H-W p", ""),
    "r_hat": ("R-hat", ""),
    "ess_bulk": ("Bulk ESS", ",.0f"),
    "ess_tail": ("Tail ESS", ",.0f"),
    "mcse_mean": ("MCSE", ".4f"),
    "passed": ("Passed", ""),
}
LABEL = "a variable"
WORST, PANELS = 4, 8  # variables that join the parameters; and the most in ArviZ's plots
LONG_TRACE, ALL_TRACES = 4000, 700_000  # draws kept of one of those, and of all the rest together
MOST_LONG = 50
LEVELS = 99  # of a trace's height


def diagnostics(evidence: Evidence) -> Section | None:
    if (diagnosis := evidence.diagnosis) is None:
        return None
    lead, table = diagnosis.verdict, diagnosis.table
    if not evidence.rests_on_draws:
        lead = f"This tests the smoother, on whose draws nothing above depends. {lead}"
    if table.empty:
        return Section("Diagnostics", lead, [])
    parameters = [name for name in parameters_in(evidence.draws) if name in table.index]
    table = pd.concat([table.loc[parameters], table.drop(parameters)])
    chains, chief = chains_of(evidence.draws), min(len(parameters) + WORST, MOST_LONG)
    rest = ALL_TRACES // len(table)
    traces = [
        _trace(chains[n], LONG_TRACE if i < chief else rest) for i, n in enumerate(table.index)
    ]
    figure = style.blank(300, "Posterior draw", "Value").update_layout(showlegend=True)
    caption = "Chains that mix well overlap, and show no trend. Long ones are thinned to be drawn."
    charts = [Chart("Trace", figure, caption, series={"chains": traces})]

    first = list(table.index[: min(chief, PANELS)])
    few = labelled_chains(chains, first)
    views = [
        ("Ranks", plots.rank, "Chains that agree stay near zero."),
        ("Effective sizes", plots.ess, "Each part of a distribution needs enough effective draws."),
    ]
    for name, plot, caption in views:
        caption += f" These are the table's first {len(first)} variables."
        charts.append(Chart(name, plot(few, first), caption, broad=True))
    chooser = Chooser(LABEL, list(table.index), [0], several=False)
    return Section(
        "Diagnostics", lead, [Tabs("", charts), _tests(table, bool(parameters))], chooser
    )


def _trace(chains: Floats, most: int) -> list[Any]:
    """The least value, a unit, the step between the draws kept, and those in whole units."""
    step = -(-chains.size // max(most, 1))
    least, unit = chains.min(), np.ptp(chains) / LEVELS
    levels = np.rint((chains[:, ::step] - least) / unit).astype(int)
    return [float(f"{least:.7g}"), float(f"{unit:.4g}"), step, levels.tolist()]


def _tests(table: pd.DataFrame, with_parameters: bool) -> Table:
    names = {column: name for column, (name, _) in COLUMNS.items()}
    shown = table[list(names)].rename(columns=names).rename_axis("Variable")
    caption = (
        f"{'The parameters come first, and then the' if with_parameters else 'The'} variables from "
        "worst to best, each at its worst chain. Click a name for its trace. H-W is Heidelberger "
        "and Welch's test. Among many variables some look bad by chance, and the last column "
        "allows for that."
    )
    return Table("Convergence tests", shown, caption, formats=dict(COLUMNS.values()), chooser=LABEL)
