"""What a model is: parameters, processes, a linear predictor and outcomes."""
