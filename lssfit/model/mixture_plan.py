"""What can be checked and settled of a mixture without the rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from lssfit.errors import SpecError, quoted, suggestion
from lssfit.families.binomial import Multinomial
from lssfit.formula.layout import INTERCEPT
from lssfit.formula.variables import Formula
from lssfit.model.response import Response
from lssfit.model.spec import MixtureSpec


@dataclass(frozen=True)
class MixturePlan:
    responses: list[Response]  # one for each component, in the order given
    varying: dict[str, set[str]]  # by parameter, the labels of the terms that differ
    group: str | None
    asked_starts: int | None

    def starts(self, rows: int) -> int:
        """Few rows make more local maxima, and make starts cheap."""
        return self.asked_starts or min(max(10_000 // rows, 10), 30)


def widest(responses: list[Response]) -> Response:
    """The component whose support holds those of the others. The rows are read as it reads them."""
    chosen = min(responses, key=lambda own: (own.law.support.lower, -own.law.support.upper))
    outer = chosen.law.support
    for own in responses:
        inner = own.law.support
        if isinstance(own.family.law, Multinomial):
            raise SpecError("unsupported", f"A mixture of {own.family.name} is only another {own.family.name}.")
        kinds = [(law.support.whole, law.support.atoms) for law in (own.law, chosen.law)]
        if own.law.has_trials != chosen.law.has_trials:
            raise SpecError(
                "unsupported", f"{chosen.family.name} and {own.family.name} cannot be mixed: only one has trials."
            )
        if kinds[0] != kinds[1] or inner.upper > outer.upper:
            detail = (
                f"{chosen.family.name} and {own.family.name} cannot be mixed: one takes {outer.description}, and the"
                f" other {inner.description}. They must give probabilities, and densities, to the same kinds of value."
            )
            raise SpecError("unsupported", detail)
    return chosen


def plan_mixture(
    spec: MixtureSpec, responses: list[Response], formulas: Mapping[str, Formula], read: Callable[[str], Formula]
) -> tuple[MixturePlan, Formula]:
    """Also returns the formula of the weights. `read` resolves a formula that has no response."""
    mixing = read(spec.mixing)
    if not mixing.intercept or any(own.kind in ("random", "offset") for own in mixing.variables):
        detail = "`mixing` needs its intercept, and takes no random() or offset(). For one class a person, use `group`."
        raise SpecError("invalid_term", detail)
    if spec.varying is not None and len({own.family.name for own in responses}) > 1:
        raise SpecError("unsupported", "Different families cannot share coefficients. Leave out `varying`.")
    for name in spec.varying or ():
        if name not in formulas:
            detail = f"`varying` names {quoted(name)}, which is not a parameter that is estimated."
            raise SpecError("unknown_parameter", f"{detail} {suggestion(name, formulas)}")
    varying = {}
    for name, formula in formulas.items():
        chosen = formula if spec.varying is None else read(spec.varying.get(name, "~ 0"))
        labels = {frozenset(term): ":".join(own.label for own in term) for term in formula.terms}
        for term in (own for own in chosen.terms if frozenset(own) not in labels):
            detail = f"`varying` has {quoted(':'.join(own.label for own in term))}, which the formula for {name} lacks."
            raise SpecError("invalid_term", f"{detail} Add it there too.")
        varying[name] = {labels[frozenset(term)] for term in chosen.terms if term[0].kind != "offset"}
        varying[name] |= {INTERCEPT} if chosen.intercept or spec.varying is None else set()
    return MixturePlan(responses, varying, spec.group, spec.starts), mixing
