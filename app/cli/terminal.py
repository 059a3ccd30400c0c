"""What the commands show: tables, and a bar for long work."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lssfit.progress import Report, unreported

_SECONDS_BEFORE_A_BAR = 0.5


def printable(text: str) -> str:
    """A name or a cell could hold a line break, or a terminal's escape codes."""
    return "".join(own if own.isprintable() else repr(own)[1:-1] for own in text)


def aligned(rows: Sequence[Sequence[str]], left: int) -> str:
    """The first `left` columns are text, and the rest numbers."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    padded = ([(str.ljust if k < left else str.rjust)(own, widths[k]) for k, own in enumerate(row)] for row in cells)
    return "\n".join("  ".join(row).rstrip() for row in padded)


def say(message: str) -> None:
    print(f"lssfit: {printable(message)}", file=sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Report]:
    if not sys.stderr.isatty():
        yield unreported
        return
    from tqdm import tqdm  # noqa: PLC0415

    tqdm.monitor_interval = 0  # A search forks, so there must be no other thread.
    form = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(desc=title, total=1, bar_format=form, delay=_SECONDS_BEFORE_A_BAR, leave=False, miniters=0) as bar:
        yield lambda share: bar.update(max(min(share, 1) - bar.n, 0))
