"""The parts of a backtest: who competes, on which matches, and the statistics of the outcome."""
