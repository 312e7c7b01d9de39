"""Whether draws can be trusted: Geweke, Heidelberger-Welch, R-hat and effective sizes."""

from dtm_pymc.studies.diagnostics.labelled import geweke, heidelberger_welch
from dtm_pymc.studies.diagnostics.series import HeidelbergerWelch
from dtm_pymc.studies.diagnostics.verdict import Diagnosis, diagnose

__all__ = ["Diagnosis", "HeidelbergerWelch", "diagnose", "geweke", "heidelberger_welch"]
