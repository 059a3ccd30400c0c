"""Tree to terms: the algebra of + - * : ^ and the dot."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lssfit.errors import SpecError, quoted
from lssfit.formula.syntax import Call, Chain, Dot, Group, Literal, Name, Negation, Node, label

_STEPS_PER_TERM = 100

# An interaction of variables, in the order in which the formula first names them. One variable is a main effect.
type Term = tuple[Node, ...]
type _Set = frozenset[int]


@dataclass(frozen=True)
class Terms:
    intercept: bool
    terms: tuple[Term, ...]  # main effects first, then pairs, and so on
    mentioned: tuple[Node, ...]  # every variable, also those that were taken out again


def term_label(term: Term) -> str:
    return ":".join(label(variable) for variable in term)


def expand(right: Node, dot: Sequence[str], most_terms: int) -> Terms:
    """`dot` lists the columns that '.' stands for."""
    expander = _Expander(dot, most_terms)
    found = expander.sum_of(right, adding=True)
    variables = list(expander.positions)
    terms = tuple(tuple(variables[i] for i in sorted(term)) for term in sorted(found, key=len))
    return Terms(expander.intercept, terms, tuple(variables))


@dataclass
class _Expander:
    dot: Sequence[str]
    most_terms: int
    intercept: bool = True
    positions: dict[Node, int] = field(default_factory=dict)
    steps: int = 0

    def sum_of(self, node: Node, *, adding: bool) -> list[_Set]:
        match node:
            case Literal(0 | 1 as value):
                self.intercept = bool(value) == adding
                return []
            case Literal():
                raise SpecError(
                    "invalid_term", f"{node.text} is not a term. Put arithmetic inside I(), as in I(2 * x)."
                )
            case Dot():
                self._spend(len(self.dot))
                return self._counted([self._variable(Name(name)) for name in self.dot])
            case Name() | Call():
                return [self._variable(node)]
            case Group(inner):
                return self.sum_of(inner, adding=adding)
            case Negation(inner):
                self.sum_of(inner, adding=not adding)
                return []
        assert isinstance(node, Chain)
        terms = self.sum_of(node.first, adding=adding)
        for operator, operand in node.rest:
            if operator == "/":
                raise SpecError("invalid_term", f"Write I({node.text}) for a ratio, or a + a:b for nested terms.")
            if operator == "^":
                terms = self._power(terms, operand, node)
                continue
            if operator in "+-" and isinstance(operand, Negation):
                operator, operand = "+" if operator == "-" else "-", operand.inner  # noqa: PLW2901
            if operator in "*:" and (not terms or isinstance(operand, Literal | Negation)):
                raise SpecError("invalid_term", f"{quoted(node.text)} is not a term. Put arithmetic inside I().")
            others = self.sum_of(operand, adding=adding != (operator == "-"))
            if operator == "-":
                removed = set(others)
                terms = self._counted([term for term in terms if term not in removed])
            else:
                sums = terms + others if operator in "+*" else []
                terms = self._counted(sums + (self._products(terms, others) if operator in "*:" else []))
        return terms

    def _variable(self, node: Node) -> _Set:
        return frozenset([self.positions.setdefault(node, len(self.positions))])

    def _power(self, terms: list[_Set], power: Node, whole: Node) -> list[_Set]:
        # R reads x^2 as x, and says nothing.
        if len(terms) < 2 or not (isinstance(power, Literal) and power.value.is_integer() and power.value >= 1):
            raise SpecError(
                "invalid_term",
                f"In a formula '^' crosses terms, as in (a + b)^2. For a power of a number write I({whole.text}).",
            )
        result = terms
        for _ in range(min(int(power.value), len(terms)) - 1):
            result = self._counted(result + self._products(result, terms))
        return result

    def _products(self, left: list[_Set], right: list[_Set]) -> list[_Set]:
        self._spend(len(left) * len(right))
        return [a | b for a in left for b in right]

    def _spend(self, steps: int) -> None:
        """A short formula can ask for endless work that yields few terms."""
        self.steps += steps
        if self.steps > _STEPS_PER_TERM * self.most_terms:
            raise _too_many(self.most_terms)

    def _counted(self, terms: list[_Set]) -> list[_Set]:
        distinct = list(dict.fromkeys(terms))
        if len(distinct) > self.most_terms:
            raise _too_many(self.most_terms)
        return distinct


def _too_many(most_terms: int) -> SpecError:
    return SpecError("formula_too_large", f"The formula expands to more than {most_terms:,} terms, the limit.")
