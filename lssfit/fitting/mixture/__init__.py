"""Finite mixtures, as a problem for the same search that fits one family."""
