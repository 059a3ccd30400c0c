"""Long work tells its caller how far it has come. The caller may raise, to stop it."""

from collections.abc import Callable

# Takes a share from 0 to 1. It is an estimate, and may be lower than the one before.
Report = Callable[[float], None]


def unreported(share: float) -> None:
    """For a caller that does not want to know."""


def part_of(report: Report, start: float, end: float) -> Report:
    """For a step that takes the whole from `start` to `end`."""
    return lambda share: report(start + (end - start) * share)
