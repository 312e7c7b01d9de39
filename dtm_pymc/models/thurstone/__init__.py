"""The stochastic dynamic Thurstone-Mosteller model."""

from dtm_pymc.models.thurstone.fit import ThurstoneFit
from dtm_pymc.models.thurstone.model import Thurstone
from dtm_pymc.models.thurstone.options import Lagged
from dtm_pymc.models.thurstone.posterior import ThurstonePosterior
from dtm_pymc.models.thurstone.result import ThurstoneResult

__all__ = ["Lagged", "Thurstone", "ThurstoneFit", "ThurstonePosterior", "ThurstoneResult"]
