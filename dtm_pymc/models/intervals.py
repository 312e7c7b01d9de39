"""The level of the intervals that fits report."""

Z = 1.959964  # standard errors on each side of a 95% interval
