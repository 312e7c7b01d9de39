"""Gaussian Elo with a home advantage and a draw margin, its constants fitted to the data."""

from dtm_pymc.models.elo.model import Elo, EloFit

__all__ = ["Elo", "EloFit"]
