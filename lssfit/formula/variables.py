"""What each variable of a formula is, checked against the columns' names and types alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from lssfit.errors import SpecError, quoted, suggestion
from lssfit.formula.arithmetic import check_arithmetic
from lssfit.formula.functions import TERM_FUNCTIONS
from lssfit.formula.syntax import Call, Name, Node, column_names, label
from lssfit.formula.terms import Terms, term_label
from lssfit.tables.table import ColumnType

_SAME_AS = {"pvc": "pb", "scs": "cs"}
SPLINES = ("pb", "cs", "pbm", "pbc", "te")
SHAPED_BY_RESPONSE = ("fp", "lo", "pcat", "tr", "nn")


@dataclass(frozen=True)
class Variable:
    kind: str  # "number", or one of the term functions
    label: str
    argument: Node
    options: tuple[tuple[str, float], ...] = ()
    declared: bool = True  # False for a text column that was not wrapped in factor()
    inputs: tuple[Variable, ...] = ()  # Of a term that is made from other variables. Any `by` comes last.

    def __hash__(self) -> int:
        return hash(self.label)

    @classmethod
    def number(cls, node: Node) -> Variable:
        """Arithmetic needs I() round it to be a term."""
        node = node if isinstance(node, Name | Call) else Call("I", (node,))
        return cls("number", label(node), node)

    def option(self, name: str) -> float | None:
        return dict(self.options).get(name)

    @property
    def text(self) -> str:
        """As a formula would have it."""
        return self.argument.text if self.kind == "number" or not self.declared else self.label

    @property
    def categorical(self) -> bool:
        return self.kind in ("factor", "random")

    @property
    def adaptive(self) -> bool:
        """Whether its form, and not only its coefficients, is chosen from the response."""
        return self.kind in (*SHAPED_BY_RESPONSE, "pbm") or (self.kind == "random" and bool(self.inputs))


@dataclass(frozen=True)
class Formula:
    """The right-hand side for one parameter."""

    intercept: bool
    terms: tuple[tuple[Variable, ...], ...]

    @cached_property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(variable for term in self.terms for variable in term))

    @cached_property
    def inputs(self) -> list[Variable]:
        """The variables, with each that is made from others replaced by those."""
        return list(dict.fromkeys(each for own in self.variables for each in own.inputs or (own,)))


def resolve(terms: Terms, types: Mapping[str, ColumnType]) -> Formula:
    variables = {node: _variable(node, types) for node in terms.mentioned}
    for term in (own for own in terms.terms if len(own) > 1):
        for name in (node.function for node in term if isinstance(node, Call) and node.function in TERM_FUNCTIONS):
            if not TERM_FUNCTIONS[name].in_interactions:
                hint = f" Use {name}(…, by = …)." if TERM_FUNCTIONS[name].takes_by else ""
                detail = f"{name}() cannot be in an interaction, as in {quoted(term_label(term))}.{hint}"
                raise SpecError("invalid_term", detail)
    return Formula(terms.intercept, tuple(tuple(variables[node] for node in term) for term in terms.terms))


def check_columns(node: Node, types: Mapping[str, ColumnType]) -> None:
    for name in column_names(node):
        if name not in types:
            raise SpecError("unknown_column", f"The data have no column {quoted(name)}. {suggestion(name, types)}")


def _variable(node: Node, types: Mapping[str, ColumnType]) -> Variable:
    if isinstance(node, Call) and node.function in TERM_FUNCTIONS:
        return _term_function(node, types)
    _check(node, types)
    if isinstance(node, Name) and types[node.name] == "text":
        return Variable("factor", label(node), node, declared=False)
    return Variable("number", label(node), node)


def _check(node: Node, types: Mapping[str, ColumnType]) -> Node:
    check_arithmetic(node)
    check_columns(node, types)
    return node


def _term_function(call: Call, types: Mapping[str, ColumnType]) -> Variable:
    nodes, by, options = TERM_FUNCTIONS[call.function].read(call)
    kind, argument = _SAME_AS.get(call.function, call.function), nodes[0]

    def number(node: Node) -> Variable:
        return Variable.number(_check(node, types))

    def either(node: Node) -> Variable:
        return _variable(node, types) if isinstance(node, Name) or _is_factor(node) else number(node)

    inputs: tuple[Variable, ...] = ()
    if kind in ("tr", "nn"):
        inputs = tuple(map(either, nodes))
        argument = inputs[0].argument
    elif kind in ("te", "lo", "fp"):
        inputs = tuple(map(number, nodes))
    elif kind in ("random", "pcat"):
        argument = either(argument).argument if _is_factor(argument) else argument
        if kind == "pcat":
            inputs = (Variable("factor", label(argument), argument),)
        elif by:
            inputs = Variable("random", label(argument), argument), number(by)
    elif by:
        inputs = number(argument), either(by)
    return Variable(kind, call.text, _check(argument, types), tuple(options.items()), inputs=inputs)


def _is_factor(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "factor"
