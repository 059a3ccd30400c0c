"""The functions that make terms, and the arguments that each takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lssfit.errors import SpecError, quoted
from lssfit.formula.syntax import Call, Literal, Node, Words

MOST_INPUTS, MOST_UNITS = 50, 20


@dataclass(frozen=True)
class Number:
    lowest: float
    highest: float
    whole: bool = False
    default: float | None = None

    @property
    def description(self) -> str:
        return f"a {'whole ' * self.whole}number from {self.lowest:g} to {self.highest:g}"

    def read(self, node: Node) -> float | None:
        if isinstance(node, Literal) and self.lowest <= node.value <= self.highest:
            return node.value if node.value.is_integer() or not self.whole else None
        return None


@dataclass(frozen=True)
class Direction:
    description = '"up" or "down"'
    default = None

    def read(self, node: Node) -> float | None:
        return {"up": 1.0, "down": -1.0}.get(node.words) if isinstance(node, Words) else None


@dataclass(frozen=True)
class Function:
    usage: str
    options: Mapping[str, Number | Direction] = field(default_factory=dict)
    inputs: tuple[int, int] = (1, 1)  # the fewest and the most
    takes_by: bool = False
    in_interactions: bool = False

    def read(self, call: Call) -> tuple[tuple[Node, ...], Node | None, dict[str, float]]:
        """The inputs, `by`, and the options that have a value. After a lone input, an option needs no name."""
        inputs, named = call.arguments, dict(call.keywords)
        if self.inputs[1] == 1 and len(inputs) == 2 and self.options and next(iter(self.options)) not in named:
            named[next(iter(self.options))], inputs = inputs[1], inputs[:1]
        by = named.pop("by", None) if self.takes_by else None
        repeated = len(dict(call.keywords)) < len(call.keywords) or len({*inputs, by}) <= len(inputs)
        if repeated or not (self.inputs[0] <= len(inputs) <= self.inputs[1] and named.keys() <= self.options.keys()):
            raise SpecError("invalid_term", f"{quoted(call.text)} has the wrong arguments. The form is {self.usage}.")
        values = {}
        for name, option in self.options.items():
            if (value := option.read(named[name]) if name in named else option.default) is not None:
                values[name] = value
            elif name in named:
                raise SpecError("invalid_term", f"In {quoted(call.text)}, {name} must be {option.description}.")
        return inputs, by, values


LARGEST_DEGREE, LARGEST_NS = 20, 100
_DF = Number(0, 20)

TERM_FUNCTIONS = {
    "factor": Function("factor(x)", in_interactions=True),
    "poly": Function("poly(x, degree = 3)", {"degree": Number(1, LARGEST_DEGREE, True, 1)}, in_interactions=True),
    "ns": Function("ns(x, df = 3)", {"df": Number(1, LARGEST_NS, True, 1)}, in_interactions=True),
    "offset": Function("offset(x)"),
    "pb": Function("pb(x, df = 3, by = z)", {"df": _DF}, takes_by=True),
    "pvc": Function("pvc(x, df = 3, by = z)", {"df": _DF}, takes_by=True),
    "cs": Function("cs(x, df = 3)", {"df": Number(0, 20, default=3)}),
    "scs": Function("scs(x, df = 3)", {"df": _DF}),
    "pbm": Function('pbm(x, mono = "up")', {"mono": Direction()}),
    "pbc": Function("pbc(x, df = 3, period = 24)", {"df": Number(0.1, 20), "period": Number(1e-50, 1e50)}),
    "te": Function("te(x, z)", inputs=(2, 2)),
    "random": Function("random(g, by = x)", takes_by=True),
    "fp": Function("fp(x, npoly = 2)", {"npoly": Number(1, 3, True, 2)}),
    "lo": Function(
        "lo(x, z, span = 0.75, degree = 2)",
        {"span": Number(0.02, 1, default=0.75), "degree": Number(1, 2, True, 2)},
        inputs=(1, 2),
    ),
    "pcat": Function("pcat(g)"),
    "tr": Function("tr(x, z, g)", inputs=(1, MOST_INPUTS)),
    "nn": Function("nn(x, z, g, size = 5)", {"size": Number(1, MOST_UNITS, True, 5)}, inputs=(1, MOST_INPUTS)),
}
