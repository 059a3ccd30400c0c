"""Analyses that are made of many fits."""
