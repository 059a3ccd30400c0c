"""What each variable of a formula is, checked against the columns' names and types alone."""

from collections.abc import Mapping
from dataclasses import dataclass

from lssfit.errors import SpecError, quoted, suggestion
from lssfit.formula.arithmetic import check_arithmetic
from lssfit.formula.syntax import Call, Literal, Name, Node, column_names, label
from lssfit.formula.terms import Terms, term_label
from lssfit.tables.table import ColumnType

# The name of each function's numeric option.
_OPTIONS = {"factor": None, "random": None, "offset": None, "pb": "df", "ns": "df", "poly": "degree"}
LARGEST_OPTIONS = {"pb": 20, "ns": 100, "poly": 20}
_ALONE = ("pb", "random", "offset")


@dataclass(frozen=True)
class Variable:
    kind: str  # "number", or one of the term functions
    label: str
    argument: Node
    option: float | None = None
    declared: bool = True  # False for a text column that was not wrapped in factor()

    @classmethod
    def number(cls, node: Node) -> "Variable":
        """Arithmetic needs I() round it to be a term."""
        node = node if isinstance(node, Name | Call) else Call("I", (node,))
        return cls("number", label(node), node)

    @property
    def text(self) -> str:
        """As a formula would have it."""
        return self.argument.text if self.kind == "number" or not self.declared else self.label

    @property
    def categorical(self) -> bool:
        return self.kind in ("factor", "random")


@dataclass(frozen=True)
class Formula:
    """The right-hand side for one parameter."""

    intercept: bool
    terms: tuple[tuple[Variable, ...], ...]

    @property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term))


def resolve(terms: Terms, types: Mapping[str, ColumnType]) -> Formula:
    variables = {node: _variable(node, types) for node in terms.mentioned}
    for term in terms.terms:
        for node in term:
            if len(term) > 1 and variables[node].kind in _ALONE:
                raise SpecError(
                    "invalid_term",
                    f"{variables[node].kind}() cannot be in an interaction, as in {quoted(term_label(term))}.",
                )
    return Formula(terms.intercept, tuple(tuple(variables[node] for node in term) for term in terms.terms))


def check_columns(node: Node, types: Mapping[str, ColumnType]) -> None:
    for name in column_names(node):
        if name not in types:
            raise SpecError("unknown_column", f"The data have no column {quoted(name)}. {suggestion(name, types)}")


def _variable(node: Node, types: Mapping[str, ColumnType]) -> Variable:
    if isinstance(node, Call) and node.function in _OPTIONS:
        variable = _term_function(node)
    elif isinstance(node, Name) and types.get(node.name) == "text":
        variable = Variable("factor", label(node), node, declared=False)
    else:
        variable = Variable("number", label(node), node)
    check_arithmetic(variable.argument)
    check_columns(variable.argument, types)
    return variable


def _term_function(call: Call) -> Variable:
    key = _OPTIONS[call.function]
    options = [*call.arguments[1:], *(node for _, node in call.keywords)]
    if not call.arguments or len(options) > bool(key) or any(name != key for name, _ in call.keywords):
        usage = f"{call.function}(x, {key} = 3)" if key else f"{call.function}(x)"
        raise SpecError("invalid_term", f"{quoted(call.text)} has the wrong arguments. The form is {usage}.")
    argument = call.arguments[0]
    if call.function == "random" and isinstance(argument, Call) and argument.function == "factor":
        argument = _term_function(argument).argument
    if not options:
        return Variable(call.function, call.text, argument, 1 if call.function in ("poly", "ns") else None)
    value = options[0].value if isinstance(options[0], Literal) else -1.0
    smooth, largest = call.function == "pb", LARGEST_OPTIONS[call.function]
    if not (0 <= value <= largest and (smooth or (value >= 1 and value.is_integer()))):
        wanted = "a number from 0" if smooth else "a whole number from 1"
        raise SpecError("invalid_term", f"In {quoted(call.text)}, {key} must be {wanted} to {largest}.")
    return Variable(call.function, call.text, argument, value)
