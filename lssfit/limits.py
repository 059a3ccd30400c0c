"""How large a table or a model may be. The service lets its operator set each of these."""

from dataclasses import dataclass
from typing import Annotated

DEEPEST_NESTING = 64  # Python's recursion limit allows little more.
MOST_TREES = 1_000  # For a parameter. What a forest may grow, a model file may hold.


@dataclass(frozen=True)
class Limits:
    max_rows: Annotated[int, "the rows of a table"] = 20_000_000
    max_columns: Annotated[int, "the columns of a table"] = 10_000
    max_json_values: Annotated[int, "the commas and opening brackets of a JSON body"] = 25_000_000
    max_formula_characters: Annotated[int, "the length of a formula"] = 20_000
    max_formula_nesting: Annotated[int, f"how deep a formula nests, {DEEPEST_NESTING} at most"] = 32
    max_formula_terms: Annotated[int, "the terms that a formula expands to"] = 2_000
    max_formula_columns: Annotated[int, "the columns that a formula expands to"] = 2_000
    max_coefficients: Annotated[int, "a model's coefficients, besides the effects of its largest grouping"] = 6_000


DEFAULT_LIMITS = Limits()
