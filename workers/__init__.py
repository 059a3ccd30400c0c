"""Runs jobs: a supervisor that owns the database row, and a child process that only computes."""
