"""Starts real services on loopback, for the tests, the benchmarks and the acceptance cases."""
