"""How well models and machine-learning methods predict rows that they were not fitted to."""
