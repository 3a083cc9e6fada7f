"""A progress bar that costs nothing where nobody sees it."""

import sys
from collections.abc import Iterable

from lmnet_tf.parallel import Item


def progress(items: Iterable[Item], total: int, unit: str) -> Iterable[Item]:
    """Shows a progress bar on a terminal. A `total` of 0 is unknown."""
    if total == 1 or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, total=total or None, unit=f" {unit}", leave=False)
