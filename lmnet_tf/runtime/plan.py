"""Decides what `predict` reads, and the name under which each input's results are written."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from lmnet_tf.errors import LMNetError
from lmnet_tf.files import walk
from lmnet_tf.runtime.pictures import SUFFIXES

VIDEO_SUFFIXES = frozenset(".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .mts .wmv .3gp".split())
IMAGE_KINDS = ("map", "mask", "cutout", "overlay")
OBJECTS_FILE = "objects.jsonl"

# Marks a folder of results that lies inside an input folder, so that no later run reads it.
_MARKER = ".lmnet-results"


@dataclass(frozen=True, slots=True)
class Job:
    """One input: a picture, video or live `medium`. `name` is its results' path, less suffix."""

    source: str
    name: str
    medium: str

    @property
    def label(self) -> str:
        """The source as it may be shown: a stream's address loses its password and query."""
        if "://" not in self.source:
            return self.source
        scheme, _, rest = self.source.partition("://")
        return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"

    def output(self, out: Path, kind: str) -> Path:
        return out / kind / f"{self.name}{'.png' if self.medium == 'picture' else '.mp4'}"


def is_live(source: str) -> bool:
    """Whether `source` is a camera's number, a camera device or a stream's address."""
    return (
        "://" in source
        or source.startswith("/dev/v")
        or (source.isdecimal() and not os.path.exists(source))
    )


def _files(source: Path) -> list[tuple[Path, PurePath]]:
    """Each file, with its path below `source`."""
    if not source.exists():
        raise LMNetError(f"{source}: no such file or folder; check the path")
    if not source.is_dir():
        return [(source, PurePath(source.name))]
    results = {marker.parent for marker in source.glob(f"*/**/{_MARKER}")}
    paths = [
        p
        for p in walk(source, SUFFIXES | VIDEO_SUFFIXES)
        if not results or results.isdisjoint(p.parents)
    ]
    if not paths:
        raise LMNetError(f"{source}: holds no pictures or videos; check the path")
    return [(path, path.relative_to(source)) for path in paths]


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
        names.append(name)
    return names


def plan(sources: Sequence[str]) -> tuple[list[Job], list[str]]:
    """The jobs, and a line for each source that cannot be read."""
    if any(map(is_live, sources)):
        if len(sources) > 1:
            raise LMNetError("a camera or stream must be the only input; run one command for each")
        return [Job(sources[0], time.strftime("live-%Y%m%d-%H%M%S"), "live")], []
    files: dict[str, tuple[Path, PurePath]] = {}
    problems = []
    for source in sources:
        try:
            for path, below in _files(Path(source)):
                files.setdefault(os.path.abspath(path), (path, below))
        except LMNetError as error:
            problems.append(str(error))
    names = _names([below for _, below in files.values()])
    return [
        Job(str(path), name, "video" if path.suffix.lower() in VIDEO_SUFFIXES else "picture")
        for (path, _), name in zip(files.values(), names, strict=True)
    ], problems


def prepare(out: Path, kinds: Sequence[str], sources: Sequence[str], jobs: Sequence[Job]) -> None:
    """Refuses to write over an input, and makes the folders."""

    def identity(path: str | Path) -> tuple[int, int] | None:
        try:
            status = os.stat(path)
        except OSError:
            return None
        return status.st_dev, status.st_ino

    inputs = {identity(job.source) for job in jobs} - {None}
    for kind in kinds:
        for job in jobs if (out / kind).exists() else ():
            if identity(job.output(out, kind)) in inputs:
                raise LMNetError(f"{job.output(out, kind)} is an input too; give another --out")
    for folder in (out / kind for kind in kinds if not (out / kind).exists()):
        folder.mkdir(parents=True)
        if any(Path(source).resolve() in folder.resolve().parents for source in sources):
            (folder / _MARKER).touch()
