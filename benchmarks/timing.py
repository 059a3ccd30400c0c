"""How the benchmarks measure."""

import statistics
import time
import tracemalloc
from collections.abc import Callable

Action = Callable[[], object]


def milliseconds(action: Action, repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def in_turns(rounds: int, *actions: Action) -> list[float]:
    """Their median times. In turns, all meet the same drift in the machine's speed."""
    times = [[milliseconds(action, 1) for action in actions] for _ in range(rounds)]
    return [statistics.median(own) for own in zip(*times, strict=True)]


def peak_megabytes(action: Action) -> float:
    """Of what Python and NumPy allocate in this process."""
    tracemalloc.start()
    action()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6
