"""Finding input files, and writing output files whole or not at all."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path


def walk(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files below `folder` with one of `suffixes`, in any case; hidden ones are passed over."""
    found = []
    entered = {folder.resolve()}
    for parent, children, names in os.walk(folder, onerror=_raise, followlinks=True):
        visible = [c for c in sorted(children) if not c.startswith(".") and c != "__MACOSX"]
        children[:] = [c for c in visible if Path(parent, c).resolve() not in entered]
        entered.update(Path(parent, c).resolve() for c in children)
        found += [
            Path(parent, name)
            for name in sorted(names)
            if not name.startswith(".") and os.path.splitext(name)[1].lower() in suffixes
        ]
    return found


def _raise(error: OSError) -> None:
    raise error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a hidden file to write, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}{path.suffix}")
    try:
        yield draft
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes | str) -> None:
    """Writes `path` so that no reader ever sees a part of it."""
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
