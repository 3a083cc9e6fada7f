"""Decides what `predict` reads, and the name under which each input's results are written."""

import os
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Literal

from lmnet_tf.errors import LMNetError
from lmnet_tf.media.addresses import is_live, label
from lmnet_tf.media.folders import Medium, media_files

_LONGEST_NAME = 251  # In bytes, without the suffix.


@dataclass(frozen=True, slots=True)
class Job:
    """One input. `name` is its results' path, less suffix; a live one is named when it starts."""

    source: str
    name: str
    medium: Medium | Literal["live"]
    below: str = ""  # Its path below the input that named it.

    @property
    def stem(self) -> str:
        return os.path.splitext(self.below)[0]

    @property
    def label(self) -> str:
        return label(self.source)

    def result(self, kind: str) -> PurePath:
        """Below --out."""
        return PurePath(kind, f"{self.name}{'.png' if self.medium == 'picture' else '.mp4'}")


def _fitted(name: str) -> str:
    """`name`, cut to what a file system takes, with a checksum for what is cut."""
    folder, slash, last = name.rpartition("/")
    if len(os.fsencode(last)) <= _LONGEST_NAME:
        return name
    checksum = f"-{zlib.crc32(os.fsencode(last)):08x}"
    while len(os.fsencode(last + checksum)) > _LONGEST_NAME:
        last = last[:-1]
    return folder + slash + last + checksum


def _names(paths: Sequence[PurePath]) -> list[str]:
    """Names that differ even on a file system that ignores case.

    A name is the path below the input, less its suffix. Those that clash keep their suffix; any
    that still clash get a number.
    """
    stems = [below.with_suffix("").as_posix() for below in paths]
    uses = Counter(stem.casefold() for stem in stems)
    taken = {stem for stem, count in uses.items() if count == 1}
    repeats: Counter[str] = Counter()
    names = []
    for stem, below in zip(stems, paths, strict=True):
        name = stem
        if uses[stem.casefold()] > 1:
            name = whole = below.as_posix()
            while name.casefold() in taken:
                repeats[whole] += 1
                name = f"{whole}-{repeats[whole] + 1}"
            taken.add(name.casefold())
        names.append(_fitted(name))
    return names


def plan(sources: Sequence[str]) -> tuple[list[Job], list[str]]:
    """The jobs, and a line for each source or file that cannot be read."""
    if any(map(is_live, sources)):
        if len(sources) > 1:
            raise LMNetError("a camera or stream must be the only input; run one command for each")
        return [Job(sources[0], "", "live")], []
    files: dict[str, tuple[Path, PurePath, Medium]] = {}
    problems = []
    for source in map(Path, sources):
        found, refused = media_files(source)
        problems += refused
        for path, medium in found:
            below = (
                PurePath(os.path.basename(os.path.abspath(path)))
                if path == source
                else path.relative_to(source)
            )
            files.setdefault(os.path.abspath(path), (path, below, medium))
    names = _names([below for _, below, _ in files.values()])
    jobs = zip(files.values(), names, strict=True)
    return [
        Job(str(path), name, medium, below.as_posix()) for (path, below, medium), name in jobs
    ], problems
