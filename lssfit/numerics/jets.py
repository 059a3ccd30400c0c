"""Second-order forward-mode differentiation over NumPy arrays."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lssfit.numerics.arrays import Indices, Mask, Number

Expansion = tuple[Number, Number, Number]

# Compared by identity, to skip multiplying a whole array by a variable's own partial.
_ONE = 1.0


class Jet:
    """A value with those of its first and second partials that are not zero.

    `second` is keyed by (i, j) with i <= j. Any part may be a scalar, and stays one for as long as it can.
    """

    __slots__ = ("first", "logarithm", "second", "value")

    def __init__(self, value: Number, first: dict[int, Number], second: dict[tuple[int, int], Number]) -> None:
        self.value = value
        self.first = first
        self.second = second
        self.logarithm: Jet | None = None  # Known for free after exp(), which is what a log link is.

    @classmethod
    def variable(cls, value: Number, index: int) -> Jet:
        return cls(value, {index: _ONE}, {})

    def chain(self, value: Number, slope: Number, bend: Number) -> Jet:
        """The jet of f(self), given f, f' and f'' at this value."""
        second = _scaled(self.second, slope)
        for i, partial in self.first.items():
            bent = _times(bend, partial)
            for j, other in self.first.items():
                if i <= j:
                    _add_to(second, (i, j), _times(bent, other))
        return Jet(value, _scaled(self.first, slope), second)

    def add_outer(self, left: dict[int, Number], right: dict[int, Number]) -> None:
        """Adds to the second partials an outer product that is known to be symmetric."""
        for i, a in left.items():
            for j, b in right.items():
                if i <= j:
                    _add_to(self.second, (i, j), a * b)

    def scattered(self, mask: Mask) -> Jet:
        """This jet in the rows of `mask`, and zero in the others."""
        if mask.all():
            return self

        def scatter(part: Number) -> Number:
            full = np.zeros(mask.shape)
            full[mask] = part
            return full

        return self._mapped(scatter)

    def __getitem__(self, rows: Mask | Indices) -> Jet:
        shape = np.shape(self.value)
        return self._mapped(lambda part: np.broadcast_to(part, shape)[rows] if np.ndim(part) else part)

    def _mapped(self, change: Callable[[Number], Number]) -> Jet:
        first = {key: change(partial) for key, partial in self.first.items()}
        return Jet(change(self.value), first, {key: change(partial) for key, partial in self.second.items()})

    def __add__(self, other: Number) -> Jet:
        if not isinstance(other, Jet):
            return Jet(self.value + other, self.first, self.second)
        return Jet(self.value + other.value, _sum(self.first, other.first), _sum(self.second, other.second))

    def __sub__(self, other: Number) -> Jet:
        if not isinstance(other, Jet):
            return Jet(self.value - other, self.first, self.second)
        first, second = _difference(self.first, other.first), _difference(self.second, other.second)
        return Jet(self.value - other.value, first, second)

    def __rsub__(self, other: Number) -> Jet:
        return Jet(other - self.value, _difference({}, self.first), _difference({}, self.second))

    def __neg__(self) -> Jet:
        return self.__rsub__(0.0)

    def __mul__(self, other: Number) -> Jet:
        if not isinstance(other, Jet):
            return Jet(self.value * other, _scaled(self.first, other), _scaled(self.second, other))
        if other is self:
            return self**2
        first = _sum(_scaled(self.first, other.value), _scaled(other.first, self.value))
        second = _sum(_scaled(self.second, other.value), _scaled(other.second, self.value))
        _add_products(second, self.first, other.first)
        return Jet(self.value * other.value, first, second)

    def __truediv__(self, other: Number) -> Jet:
        return self * (other.reciprocal() if isinstance(other, Jet) else np.divide(1.0, other))

    def __rtruediv__(self, other: Number) -> Jet:
        if self.logarithm is not None and np.ndim(other) == 0 and other == 1:
            return self.reciprocal()
        return self.reciprocal() * other

    def __pow__(self, power: float) -> Jet:
        x = self.value
        if power == 2:
            return self.chain(x * x, 2 * x, 2.0)
        return self.chain(x**power, power * x ** (power - 1), power * (power - 1) * x ** (power - 2))

    __radd__ = __add__
    __rmul__ = __mul__

    def reciprocal(self) -> Jet:
        if self.logarithm is not None:
            return (-self.logarithm).exp()
        inverse = 1 / self.value
        slope = -inverse * inverse
        return self.chain(inverse, slope, -2 * slope * inverse)

    def exp(self) -> Jet:
        value = np.exp(self.value)
        result = self.chain(value, value, value)
        result.logarithm = self
        return result

    def log(self) -> Jet:
        if self.logarithm is not None:
            return self.logarithm
        inverse = 1 / self.value
        return self.chain(np.log(self.value), inverse, -inverse * inverse)

    def log1p(self) -> Jet:
        inverse = 1 / (1 + self.value)
        return self.chain(np.log1p(self.value), inverse, -inverse * inverse)

    def expm1(self) -> Jet:
        slope = np.exp(self.value)
        return self.chain(np.expm1(self.value), slope, slope)

    def arctan(self) -> Jet:
        slope = 1 / (1 + self.value**2)
        return self.chain(np.arctan(self.value), slope, -2 * self.value * slope**2)

    def arcsinh(self) -> Jet:
        slope = 1 / np.hypot(1, self.value)
        return self.chain(np.arcsinh(self.value), slope, -self.value * slope**3)

    def sinh(self) -> Jet:
        value = np.sinh(self.value)
        return self.chain(value, np.cosh(self.value), value)

    def absolute(self) -> Jet:
        return self * np.where(self.value < 0, -1.0, 1.0)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Number, **options: Any) -> Jet:
        if method != "__call__" or options or ufunc not in _UFUNCS:
            return NotImplemented
        if inputs[0] is self:
            return _UFUNCS[ufunc][0](*inputs)
        return _UFUNCS[ufunc][1](self, inputs[0])


_UFUNCS: dict[np.ufunc, tuple[Callable[..., Jet], ...]] = {
    np.add: (Jet.__add__, Jet.__radd__),
    np.subtract: (Jet.__sub__, Jet.__rsub__),
    np.multiply: (Jet.__mul__, Jet.__rmul__),
    np.divide: (Jet.__truediv__, Jet.__rtruediv__),
    np.negative: (Jet.__neg__,),
    np.exp: (Jet.exp,),
    np.expm1: (Jet.expm1,),
    np.log: (Jet.log,),
    np.log1p: (Jet.log1p,),
    np.arctan: (Jet.arctan,),
    np.arcsinh: (Jet.arcsinh,),
    np.sinh: (Jet.sinh,),
    np.absolute: (Jet.absolute,),
    np.sqrt: (lambda jet: jet**0.5,),
}


def value_of(number: Number) -> Number:
    return number.value if isinstance(number, Jet) else number


def picked(number: Number, rows: Mask | Indices | slice) -> Number:
    """The value in some rows. One that is the same in all rows stays a scalar."""
    return number[rows] if np.ndim(value_of(number)) else number


def where(condition: Number, a: Number, b: Number) -> Number:
    """`np.where` for jets too. Whatever the other branch holds, NaN included, has no effect."""
    if not (isinstance(a, Jet) or isinstance(b, Jet)):
        return np.where(condition, a, b)
    a, b = (own if isinstance(own, Jet) else Jet(own, {}, {}) for own in (a, b))

    def chosen[Key](left: dict[Key, Number], right: dict[Key, Number]) -> dict[Key, Number]:
        return {key: np.where(condition, left.get(key, 0.0), right.get(key, 0.0)) for key in left | right}

    return Jet(np.where(condition, a.value, b.value), chosen(a.first, b.first), chosen(a.second, b.second))


def assembled(mask: Mask, inside: Callable[[Mask], Number], outside: Callable[[Mask], Number]) -> Number:
    """Like `where`, but each branch is worked out for its own rows alone."""
    if mask.all() or not mask.any():
        return (inside if mask.any() else outside)(np.full(mask.size, True))
    own, others = inside(mask), outside(~mask)
    if isinstance(own, Jet):
        return own.scattered(mask) + others.scattered(~mask)
    values = np.empty(mask.size)
    values[mask], values[~mask] = own, others
    return values


def elementary(expand: Callable[[Number], Expansion]) -> Callable[[Number], Number]:
    """Makes a function of arrays and jets from one that returns f, f' and f''."""

    @functools.wraps(expand)
    def function(x: Number) -> Number:
        return x.chain(*expand(x.value)) if isinstance(x, Jet) else expand(x)[0]

    return function


def compose(outer: Jet, arguments: Sequence[Number]) -> Jet:
    """The chain rule, for an `outer` whose partial i is with respect to `arguments[i]`."""
    result = Jet(outer.value, {}, {})
    for i, argument in enumerate(arguments):
        if not isinstance(argument, Jet):
            continue
        own = argument.chain(0.0, outer.first[i], outer.second[i, i])
        result.first, result.second = _sum(result.first, own.first), _sum(result.second, own.second)
        for j, earlier in enumerate(arguments[:i]):
            if isinstance(earlier, Jet):
                _add_products(result.second, _scaled(earlier.first, outer.second[j, i]), argument.first)
    return result


def compose_pair(parts: Sequence[Number], a: Number, b: Number) -> Number:
    """f(a, b), given f and its partials in the order a, b, aa, ab, bb."""
    if not (isinstance(a, Jet) or isinstance(b, Jet)):
        return parts[0]
    second = {(0, 0): parts[3], (0, 1): parts[4], (1, 1): parts[5]}
    return compose(Jet(parts[0], {0: parts[1], 1: parts[2]}, second), [a, b])


def _times(a: Number, b: Number) -> Number:
    return a if b is _ONE else b if a is _ONE else a * b


def _scaled[Key](partials: dict[Key, Number], factor: Number) -> dict[Key, Number]:
    return {key: _times(partial, factor) for key, partial in partials.items()}


def _add_to[Key](partials: dict[Key, Number], key: Key, term: Number) -> None:
    partials[key] = partials[key] + term if key in partials else term


def _sum[Key](a: dict[Key, Number], b: dict[Key, Number]) -> dict[Key, Number]:
    total = dict(a)
    for key, term in b.items():
        _add_to(total, key, term)
    return total


def _difference[Key](a: dict[Key, Number], b: dict[Key, Number]) -> dict[Key, Number]:
    total = dict(a)
    for key, term in b.items():
        total[key] = total[key] - term if key in total else -term
    return total


def _add_products(second: dict[tuple[int, int], Number], a: dict[int, Number], b: dict[int, Number]) -> None:
    for i, left in a.items():
        for j, right in b.items():
            product = _times(left, right)
            _add_to(second, (min(i, j), max(i, j)), 2 * product if i == j else product)
