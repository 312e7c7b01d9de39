"""Zech's discrete Markov random field of attack and defence."""

from dtm_pymc.models.mrf.fit import FieldFit
from dtm_pymc.models.mrf.model import MarkovField

__all__ = ["FieldFit", "MarkovField"]
