"""Times several things side by side."""

from collections.abc import Callable, Mapping
from statistics import median

from lmnet_tf.runtime.timing import milliseconds


def in_turns(works: Mapping[str, tuple[Callable[[], object], int]]) -> dict[str, float]:
    """Median milliseconds. Taking turns spreads a machine's drift over all of them."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(3):
        for name, (work, runs) in works.items():
            times[name] += milliseconds(work, runs)
    return {name: median(values) for name, values in times.items()}
