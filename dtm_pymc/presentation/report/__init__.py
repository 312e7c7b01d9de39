"""One self-contained, interactive page about a fit, a backtest or a season."""

from dtm_pymc.presentation.report.build import report
from dtm_pymc.presentation.report.page import Answer, Chart, Section, Table, Tabs, render, write

__all__ = ["Answer", "Chart", "Section", "Table", "Tabs", "render", "report", "write"]
