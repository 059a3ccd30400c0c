"""Routes, guards and the mapping of errors."""
