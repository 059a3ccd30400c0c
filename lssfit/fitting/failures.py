"""The ways in which a search fails, in words that say what to change."""

from lssfit.errors import FitError
from lssfit.fitting.newton import Climb
from lssfit.fitting.problem import Problem
from lssfit.fitting.survey import Survey


class EdgeError(FitError):
    """These parameters ran to an edge, where the choice of smoothing has no meaning."""

    def __init__(self, problem: Problem, found: Survey) -> None:
        names = found.at_edge
        limit = found.at_limit[names[0]]
        super().__init__(
            "not_converged",
            f"The fit did not converge: {names[0]} runs to a limit at which smooth and random terms cannot be"
            f" estimated. In that limit {problem.roles[problem.names.index(names[0])].family.name} is {limit.meaning}.",
        )
        self.names = names


def no_start() -> FitError:
    return FitError(
        "no_start",
        "No starting values give a finite likelihood. Either the formula for mu reproduces the response exactly, so"
        " that the likelihood is unbounded, or a link, offset or fixed value puts a parameter out of range.",
    )


def unbounded(row: int) -> FitError:
    return FitError(
        "unbounded_likelihood",
        f"The likelihood is unbounded: the distribution collapses on to the response of row {row}, as sigma or a shape"
        " parameter goes to 0. The model reproduces that row exactly, as happens with tied responses, a level with a"
        " single row, or too few rows for a smooth. Use fewer terms, merge rare levels, fix the shape, or choose"
        " another family.",
    )


def not_level(problem: Problem, climb: Climb, found: Survey) -> FitError:
    ranges = ", ".join(f"{name} {low:.3g} to {high:.3g}" for name, (low, high) in found.ranges.items())
    detail = (
        f"The fit did not converge: after {climb.iterations} iterations the likelihood was not level"
        f" (Newton decrement {climb.decrement:.2g}), with {ranges}."
    )
    for name, parameter in ((role.name, role.parameter) for role in problem.roles):
        if parameter.link is not (safe := parameter.domain.to_line):
            detail += f" The maximum may lie at an end of the range of {name}, which the {safe.name} link avoids."
    advice = "Use fewer terms in the scale and shape parameters, fix a shape, or choose a simpler family."
    return FitError("not_converged", f"{detail} {advice}")
