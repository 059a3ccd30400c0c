"""The arithmetic that a formula may do on columns: a fixed list of operators and functions."""

from collections.abc import Callable

import numpy as np

from lssfit.errors import SpecError, quoted, suggestion
from lssfit.formula.functions import TERM_FUNCTIONS
from lssfit.formula.syntax import Call, Chain, Dot, Group, Literal, Name, Negation, Node, column_names, walk
from lssfit.numerics.arrays import Floats, Number

_FUNCTIONS: dict[str, Callable[[Number], Number]] = {
    "I": np.positive,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
}
_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}


def check_arithmetic(node: Node) -> None:
    for part in walk(node):
        if isinstance(part, Dot) or (isinstance(part, Chain) and part.rest[0][0] not in _OPERATORS):
            raise SpecError(
                "invalid_term", f"{quoted(node.text)} is not arithmetic: '.' and ':' belong among the terms."
            )
        if not isinstance(part, Call):
            continue
        if part.function in TERM_FUNCTIONS:
            raise SpecError("invalid_term", f"{quoted(part.text)} must be a term of its own, on the right of '~'.")
        if part.function not in _FUNCTIONS:
            hint = suggestion(part.function, [*TERM_FUNCTIONS, *_FUNCTIONS])
            raise SpecError("unknown_function", f"Formulas have no function {quoted(part.function)}. {hint}")
        if len(part.arguments) != 1 or part.keywords:
            raise SpecError("invalid_term", f"{part.function}() takes one argument, unlike in {quoted(part.text)}.")
    if not column_names(node):
        raise SpecError("invalid_term", f"{quoted(node.text)} uses no column.")


def calculate(node: Node, column: Callable[[str], Floats]) -> Number:
    """The value of a node that has passed `check_arithmetic`."""
    match node:
        case Name(name):
            return column(name)
        case Literal(value):
            return value
        case Group(inner):
            return calculate(inner, column)
        case Negation(inner):
            return -calculate(inner, column)
        case Call(function, arguments):
            return _FUNCTIONS[function](calculate(arguments[0], column))
    assert isinstance(node, Chain)
    result = calculate(node.first, column)
    for operator, operand in node.rest:
        result = _OPERATORS[operator](result, calculate(operand, column))
    return result
