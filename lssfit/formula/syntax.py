"""The tree of a formula. Each node knows its canonical text, which is also its label and its stored form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from lssfit.tables.table import number_label

PLAIN_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"


@dataclass(frozen=True)
class Name:
    name: str

    @cached_property
    def text(self) -> str:
        if self.name != "." and re.fullmatch(PLAIN_NAME, self.name):
            return self.name
        return "`" + self.name.replace("\\", "\\\\").replace("`", "\\`") + "`"


@dataclass(frozen=True)
class Dot:
    text = "."


@dataclass(frozen=True)
class Literal:
    value: float

    @property
    def text(self) -> str:
        return number_label(self.value)


@dataclass(frozen=True)
class Words:
    """In quotes, as the value of an option."""

    words: str

    @property
    def text(self) -> str:
        return f'"{self.words}"'


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple[Node, ...]
    keywords: tuple[tuple[str, Node], ...] = ()

    @cached_property
    def text(self) -> str:
        parts = [node.text for node in self.arguments] + [f"{key} = {node.text}" for key, node in self.keywords]
        return f"{self.function}({', '.join(parts)})"


@dataclass(frozen=True)
class Group:
    inner: Node

    @property
    def text(self) -> str:
        return f"({self.inner.text})"


@dataclass(frozen=True)
class Negation:
    inner: Node

    @property
    def text(self) -> str:
        return f"-{self.inner.text}"


@dataclass(frozen=True)
class Chain:
    """Operators of one precedence, applied from the left. Flat, so that a long sum is not a deep tree."""

    first: Node
    rest: tuple[tuple[str, Node], ...]

    @cached_property
    def text(self) -> str:
        spaced = {"+": " + ", "-": " - ", "*": " * "}
        return self.first.text + "".join(spaced.get(operator, operator) + node.text for operator, node in self.rest)


Node = Name | Dot | Literal | Words | Call | Group | Negation | Chain


def label(node: Node) -> str:
    """What results call a variable: a plain column goes by its name, without backticks."""
    return node.name if isinstance(node, Name) else node.text


def walk(node: Node) -> Iterator[Node]:
    yield node
    match node:
        case Call(_, arguments, _):
            children = arguments
        case Group(inner) | Negation(inner):
            children = (inner,)
        case Chain(first, rest):
            children = (first, *(operand for _, operand in rest))
        case _:
            children = ()
    for child in children:
        yield from walk(child)


def column_names(node: Node) -> list[str]:
    return list(dict.fromkeys(part.name for part in walk(node) if isinstance(part, Name)))
