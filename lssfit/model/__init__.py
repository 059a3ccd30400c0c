"""A model from request to prediction: its checks, its fit, its stored form and its use."""
