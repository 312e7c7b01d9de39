"""Everything that imports PyMC."""
