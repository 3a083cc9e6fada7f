"""Works through a long list on several threads, in constant memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import TypeVar

from lmnet_tf.errors import LMNetError

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    """Those that this process may use, by its affinity and its container's limit."""
    import cv2

    return cv2.getNumberOfCPUs()


def default_threads() -> int:
    return min(4, cores())


def ordered_map(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result, None, None]:
    """Like `map`, with a few items under way at a time. A fault of `items` comes in its turn."""
    if threads == 1:
        yield from map(work, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[Result]] = deque()
    fault: list[LMNetError] = []

    def until_fault() -> Iterator[Item]:
        try:
            yield from items
        except LMNetError as error:
            fault.append(error)

    try:
        for item in until_fault():
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
        if fault:
            raise fault[0]
    finally:
        pool.shutdown(cancel_futures=True)
