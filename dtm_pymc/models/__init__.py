"""Models, which are immutable specifications, and the fits that they return."""
