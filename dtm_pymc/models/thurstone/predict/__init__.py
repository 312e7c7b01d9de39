"""Answers: rankings, paths, forecasts and simulations, all from probes."""
