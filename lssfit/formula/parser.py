"""Text to tree, by recursive descent, with R's precedences."""

import math
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lssfit.errors import SpecError, quoted
from lssfit.formula.syntax import PLAIN_NAME, Call, Chain, Dot, Group, Literal, Name, Negation, Node, Words
from lssfit.limits import DEEPEST_NESTING, Limits

_TOKEN = re.compile(
    rf"""(?P<space>\s+)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
      | (?P<name>{PLAIN_NAME})
      | `(?P<quoted>(?:[^`\\]|\\.)+)`
      | ["'](?P<words>\w+)["']
      | (?P<symbol>\*\*|[-+*/:^~(),=])
      | (?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_LEVELS = (("+", "-"), ("*", "/"), (":",))


class _Token(NamedTuple):
    kind: str
    text: str
    position: int


@lru_cache(maxsize=32)
def parse_formula(text: str, limits: Limits) -> tuple[Node | None, Node]:
    """The two sides of `response ~ terms`; the left may be absent."""
    if len(text) > limits.max_formula_characters:
        detail = f"The formula has {len(text):,} characters; the limit is {limits.max_formula_characters:,}."
        raise SpecError("formula_too_large", detail)
    parser = _Parser(text, min(limits.max_formula_nesting, DEEPEST_NESTING))
    response = None if parser.sees("~") else parser.expression()
    parser.expect("~")
    terms = parser.expression()
    parser.expect_end()
    return response, terms


@lru_cache(maxsize=4096)
def parse_expression(text: str) -> Node:
    parser = _Parser(text, DEEPEST_NESTING)
    node = parser.expression()
    parser.expect_end()
    return node


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or "other"
        if kind != "space":
            yield _Token(kind, "^" if match[0] == "**" else match[kind], match.start() + 1)
    yield _Token("end", "", len(text) + 1)


class _Parser:
    def __init__(self, text: str, deepest: int) -> None:
        self._deepest = deepest
        self._text = unicodedata.normalize("NFC", text)
        self._tokens = list(_tokens(self._text))
        self._next = 0
        self._depth = 0

    def sees(self, *symbols: str, ahead: int = 0) -> bool:
        token = self._tokens[self._next + ahead]
        return token.kind == "symbol" and token.text in symbols

    def expect(self, symbol: str) -> None:
        if not self.sees(symbol):
            raise self._unexpected(f"'{symbol}'")
        self._take()

    def expect_end(self) -> None:
        if self._tokens[self._next].kind != "end":
            raise self._unexpected("an operator or the end")

    def expression(self, level: int = 0) -> Node:
        if level == len(_LEVELS):
            return self._signed()
        first, rest = self.expression(level + 1), []
        while self.sees(*_LEVELS[level]):
            rest.append((self._take().text, self.expression(level + 1)))
        return Chain(first, tuple(rest)) if rest else first

    def _signed(self) -> Node:
        self._depth += 1
        if self._depth > self._deepest:
            raise SpecError("formula_too_large", f"The formula is nested more than {self._deepest} deep, the limit.")
        node: Node
        if self.sees("+", "-"):
            node = Negation(self._signed()) if self._take().text == "-" else self._signed()
        else:
            node = self._atom()
            if self.sees("^"):
                node = Chain(node, ((self._take().text, self._signed()),))
        self._depth -= 1
        return node

    def _atom(self) -> Node:
        token = self._tokens[self._next]
        if self.sees("("):
            self._take()
            inner = self.expression()
            self.expect(")")
            return Group(inner)
        if token.kind == "number" and math.isfinite(float(token.text)):
            return Literal(float(self._take().text))
        if token.kind == "quoted":
            return Name(re.sub(r"\\([`\\])", r"\1", self._take().text))
        if token.kind != "name":
            raise self._unexpected("a column, a number or '('")
        self._take()
        if self.sees("("):
            return self._call(token.text)
        return Dot() if token.text == "." else Name(token.text)

    def _call(self, function: str) -> Call:
        self.expect("(")
        arguments, keywords = [], []
        while not self.sees(")"):
            if self._tokens[self._next].kind == "name" and self.sees("=", ahead=1):
                key = self._take().text
                self._take()
                in_quotes = self._tokens[self._next].kind == "words"
                keywords.append((key, Words(self._take().text) if in_quotes else self.expression()))
            elif self.sees("~"):  # R writes tr(~ a + b).
                self._take()
                arguments.append(self.expression(1))
                while self.sees("+"):
                    self._take()
                    arguments.append(self.expression(1))
            else:
                arguments.append(self.expression())
            if not self.sees(","):
                break
            self._take()
        self.expect(")")
        return Call(function, tuple(arguments), tuple(keywords))

    def _take(self) -> _Token:
        self._next += 1
        return self._tokens[self._next - 1]

    def _unexpected(self, wanted: str) -> SpecError:
        token = self._tokens[self._next]
        found = "the end" if token.kind == "end" else f"{quoted(token.text)} at character {token.position}"
        hint = " Put a name that has spaces or symbols in `backticks`." if token.kind in ("name", "other") else ""
        return SpecError(
            "formula_syntax",
            f"The formula {quoted(self._text)} does not parse: expected {wanted}, found {found}.{hint}",
        )
