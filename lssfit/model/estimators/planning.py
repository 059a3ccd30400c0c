"""Which models each estimator takes."""

from collections.abc import Callable, Mapping

from lssfit.errors import SpecError, quoted
from lssfit.families.binomial import Multinomial
from lssfit.formula.syntax import Name
from lssfit.formula.variables import SPLINES, Formula, Variable
from lssfit.model.estimator_spec import Anchor
from lssfit.model.response import Response
from lssfit.model.spec import Options

# By estimator, the terms that it does not take, and what to use instead.
_REFUSED: dict[str, tuple[Callable[[Variable], bool], str]] = {
    "lasso": (lambda own: own.kind in (*SPLINES, "random"), "Use ns(), poly() or factor(), which enter as groups."),
    "boosting": (lambda own: own.kind == "random", "Use factor()."),
    "robust": (lambda own: False, ""),
    "anchor": (lambda own: own.kind == "random", "Use factor(), or make the grouping an anchor."),
    "forest": (lambda own: own.kind == "random", "Use factor()."),
}


def check_terms(spec: Options, response: Response, formulas: Mapping[str, Formula], *, mixed: bool) -> None:
    adaptive = next((own for formula in formulas.values() for own in formula.variables if own.adaptive), None)
    if mixed and (adaptive or spec.estimator):
        subject = quoted(adaptive.label) if adaptive else "an `estimator`"
        raise SpecError("unsupported", f"A mixture cannot have {subject}. Fit one family, or leave it out.")
    if not spec.estimator:
        return
    kind = spec.estimator.kind
    refused, advice = _REFUSED[kind]
    for name, formula in formulas.items():
        for own in (own for own in formula.variables if own.adaptive or refused(own)):
            raise _unsupported(kind, quoted(own.label), "Leave out one or the other." if own.adaptive else advice)
        if kind in ("lasso", "boosting", "forest") and not formula.intercept:
            raise _unsupported(kind, f"a formula without an intercept, as that for {name} is", "Remove the 0 or -1.")
    if kind in ("robust", "anchor") and isinstance(response.family.law, Multinomial):
        raise _unsupported(kind, f"the unordered classes of {response.family.name}", "They have no residuals.")
    if kind == "robust" and (spec.censoring or spec.resolution):
        raise _unsupported(kind, "`censoring` or `resolution`", "Use a family with heavy tails, such as TF or BCTo.")
    if kind == "anchor" and "mu" not in formulas:
        raise _unsupported(kind, "a fixed mu", "It acts through mu alone.")
    if kind == "forest" and all(own.kind == "offset" for formula in formulas.values() for own in formula.variables):
        raise _unsupported(kind, "formulas without a covariate", "Name some, or use '.'.")


def anchor_names(spec: Options) -> list[str]:
    return spec.estimator.anchors if isinstance(spec.estimator, Anchor) else []


def anchor_formula(spec: Options) -> str:
    return "~ " + " + ".join(["1", *(Name(name).text for name in anchor_names(spec))])


def require_likelihood(spec: Options, study: str) -> None:
    """For a study that rests on maximised likelihoods."""
    if spec.estimator:
        detail = f"{study} needs fits by maximum likelihood, and not the {spec.estimator.kind} estimator."
        raise SpecError("unsupported", f"{detail} Compare such models by validation.")


def _unsupported(kind: str, what: str, advice: str) -> SpecError:
    return SpecError("unsupported", f"The {kind} estimator does not take {what}. {advice}")
