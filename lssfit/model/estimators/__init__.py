"""Sets a model out for each estimator, and reads the answer back."""
