"""A parameter's formula as a set of terms that can be added and dropped, and the model that results."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from lssfit.fitting.mixture.parts import WEIGHT
from lssfit.formula.layout import INTERCEPT
from lssfit.formula.variables import Formula, Variable
from lssfit.model.plan import Plan, plan
from lssfit.tables.table import ColumnType

Term = tuple[Variable, ...]


def term_name(term: Term) -> str:
    return ":".join(own.label for own in term)


def _columns(term: Term) -> frozenset[str]:
    """`x`, `pb(x)` and `factor(x)` are rival forms of one term."""
    return frozenset(
        f"{each.argument.text}{' offset' * (own.kind == 'offset')}" for own in term for each in own.inputs or (own,)
    )


def _has_line(variable: Variable) -> bool:
    return variable.kind in ("pb", "cs") and not variable.inputs


def droppable(terms: Iterable[Term]) -> list[Term]:
    """A term stays while an interaction has it. So does an offset."""
    terms = list(terms)
    return [
        own for own in terms if own[0].kind != "offset" and not any(_columns(own) < _columns(other) for other in terms)
    ]


@dataclass(frozen=True)
class Move:
    added: Term | None
    dropped: Term | None


@dataclass(frozen=True)
class Scope:
    """The terms that one parameter may have."""

    terms: tuple[Term, ...]
    kept: frozenset[frozenset[str]]

    @classmethod
    def of(cls, start: Formula, largest: Formula, kept: Formula) -> Scope:
        lines = [(Variable.number(term[0].argument),) for term in largest.terms if _has_line(term[0])]
        terms = {frozenset(own): own for own in reversed([*start.terms, *lines, *largest.terms])}
        return cls(tuple(reversed(terms.values())), frozenset(map(_columns, kept.terms)))

    def moves(self, present: tuple[Term, ...], *, adding: bool, dropping: bool) -> Iterator[Move]:
        forms = {_columns(own): own for own in present}
        free = droppable(present)
        for term in (own for own in self.terms if own not in present and own[0].kind != "offset"):
            if rival := forms.get(_columns(term)):
                simpler = term[0].kind == "number"
                keeps_margins = rival in free or all(
                    own.kind == "number" or _has_line(own) for own in (term[0], rival[0])
                )
                if keeps_margins and (dropping if simpler else adding):
                    yield Move(term, rival)
            elif adding and all(_columns(own) in forms for own in self.terms if _columns(own) < _columns(term)):
                yield Move(term, None)
        yield from (Move(None, own) for own in free if dropping and _columns(own) not in self.kept)

    def after(self, present: tuple[Term, ...], move: Move) -> tuple[Term, ...]:
        return tuple(own for own in self.terms if own == move.added or (own in present and own != move.dropped))


def needs_intercept(before: Formula, terms: Iterable[Term]) -> bool:
    """In `0 + g` the factor holds the constant, which must not leave with it."""

    def has_factor(some: Iterable[Term]) -> bool:
        return any(all(own.kind == "factor" for own in term) for term in some)

    return before.intercept or (has_factor(before.terms) and not has_factor(terms))


def replanned(base: Plan, terms: Mapping[str, Iterable[Term]], types: Mapping[str, ColumnType]) -> Plan:
    """The same model on the same rows, with these terms for some of its parameters."""
    spec, formulas, mixture = base.spec, dict(base.spec.formulas), base.spec.mixture
    for name, chosen in ((name, list(own)) for name, own in terms.items()):
        text = _text(needs_intercept(base.formulas[name], chosen), chosen)
        if mixture and name == WEIGHT:
            mixture = mixture.model_copy(update={"mixing": text})
            continue
        formulas[name] = f"{base.response.node.text} {text}" if name == "mu" else text
        if mixture and mixture.varying and base.mixture and name in mixture.varying:
            differing = base.mixture.varying[name]
            text = _text(INTERCEPT in differing, [own for own in chosen if term_name(own) in differing])
            mixture = mixture.model_copy(update={"varying": mixture.varying | {name: text}})
    changed = plan(spec.model_copy(update={"formulas": formulas, "mixture": mixture}), types, base.limits)
    return replace(changed, also_complete=tuple(base.columns))


def _text(intercept: bool, terms: list[Term]) -> str:
    written = [":".join(own.text for own in term) for term in terms]
    return "~ " + " + ".join((written or ["1"]) if intercept else ["0", *written])
