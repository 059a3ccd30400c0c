"""Prints tables for the docs."""


def table(*header: str) -> None:
    print()
    line(*header)
    line(*["---"] * len(header))


def line(*cells: object) -> None:
    shown = [f"{cell:,.{0 if cell >= 10 else 2}f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(shown)} |", flush=True)
