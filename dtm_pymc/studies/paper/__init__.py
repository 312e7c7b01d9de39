"""The football results of Cattelan, Varin and Firth (2010), computed again."""

from dtm_pymc.studies.paper.result import Reproduction
from dtm_pymc.studies.paper.run import reproduce

__all__ = ["Reproduction", "reproduce"]
