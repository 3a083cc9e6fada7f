"""Finding input files, and writing output files whole or not at all."""

import math
import os
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lmnet_tf.errors import LMNetError

_DRAFT = re.compile(r"\.[0-9a-f]{16}(\.[^.]+)?")


def _raise(error: OSError) -> None:
    raise error


def walk(
    folder: Path, suffixes: Collection[str] | None, unlisted: Callable[[OSError], None] = _raise
) -> list[Path]:
    """The files below `folder`, or those with one of `suffixes` in any case. None is hidden."""
    found = []
    entered = {folder.resolve()}
    for parent, children, names in os.walk(folder, onerror=unlisted, followlinks=True):
        visible = [c for c in sorted(children) if not c.startswith(".") and c != "__MACOSX"]
        children[:] = [c for c in visible if Path(parent, c).resolve() not in entered]
        entered.update(Path(parent, c).resolve() for c in children)
        found += [
            Path(parent, name)
            for name in sorted(names)
            if not name.startswith(".")
            and (suffixes is None or os.path.splitext(name)[1].lower() in suffixes)
        ]
    return found


def by_name(folder: Path, suffixes: Collection[str]) -> dict[str, list[Path]]:
    """The files below `folder`, by their path without the suffix."""
    if not folder.is_dir():
        raise LMNetError(f"{folder}: no such folder; check the path")
    named = defaultdict(list)
    for path in walk(folder, suffixes):
        named[path.relative_to(folder).with_suffix("").as_posix()].append(path)
    return named


def user_cache() -> Path:
    """Where we keep what belongs to no one project."""
    from platformdirs import user_cache_path

    return user_cache_path("lmnet_tf", appauthor=False)


def printable(text: str) -> str:
    """With the bytes of file names that are not UTF-8 spelled out."""
    return text.encode(errors="backslashreplace").decode()


@contextmanager
def scratch(folder: Path, suffix: str = "") -> Iterator[Path]:
    """A new, hidden name in `folder`. The file or folder of that name is removed afterwards."""
    draft = folder / f".{os.urandom(8).hex()}{suffix}"
    try:
        yield draft
    finally:
        _remove(draft)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a hidden file or folder to write, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch(path.parent, path.suffix) as draft:
        yield draft
        os.replace(draft, path)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_drafts(folder: Path, idle_seconds: float = -math.inf) -> None:
    """Removes what killed processes left of `scratch`. Where others may be writing, give an age."""
    for path in folder.glob(".*"):
        with suppress(FileNotFoundError):
            if _DRAFT.fullmatch(path.name) and time.time() - path.stat().st_mtime > idle_seconds:
                _remove(path)


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Makes a folder of ours, waits until no other process writes in it, and clears its drafts."""
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        remove_drafts(folder)
        yield folder


def write_whole(path: Path, content: bytes | str) -> None:
    """Writes `path` so that no reader ever sees a part of it."""
    with replacing(path) as draft:
        draft.write_bytes(printable(content).encode() if isinstance(content, str) else content)
