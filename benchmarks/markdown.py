"""Prints tables for the docs."""


def table(*header: str) -> None:
    print()
    line(*header)
    line(*["---"] * len(header))


def line(*cells: object) -> None:
    print(f"| {' | '.join(map(_shown, cells))} |", flush=True)


def _shown(cell: object) -> str:
    if isinstance(cell, tuple):
        return " / ".join(map(_shown, cell))
    return f"{cell:,.{0 if cell >= 10 else 2}f}" if isinstance(cell, float) else str(cell)
