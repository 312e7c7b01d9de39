"""The stochastic dynamic Thurstone-Mosteller model."""

from dtm_pymc.models.thurstone.bayes.posterior import ThurstonePosterior
from dtm_pymc.models.thurstone.declaration.options import Lagged
from dtm_pymc.models.thurstone.estimate.fit import ThurstoneFit
from dtm_pymc.models.thurstone.model import Thurstone
from dtm_pymc.models.thurstone.own import Custom, custom
from dtm_pymc.models.thurstone.predict.result import ThurstoneResult

__all__ = [
    "Custom",
    "Lagged",
    "Thurstone",
    "ThurstoneFit",
    "ThurstonePosterior",
    "ThurstoneResult",
    "custom",
]
