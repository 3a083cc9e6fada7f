"""What `predict` writes, and the checks that it destroys nothing on the way."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from lmnet_tf.batch.coco import COCO_FILE, read_entries
from lmnet_tf.batch.lines import OBJECTS_FILE, holds_objects
from lmnet_tf.batch.plan import Job
from lmnet_tf.errors import LMNetError
from lmnet_tf.files import remove_drafts
from lmnet_tf.media.marks import KINDS, is_marked

_ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class Output:
    """Without a `folder`, objects go to standard output. `images` are some of `KINDS`."""

    folder: Path | None
    images: tuple[str, ...]
    objects: bool
    coco: bool
    threshold: float
    min_area: float
    smoothing: float

    def paths(self, job: Job) -> dict[str, Path]:
        return {kind: self.folder / job.result(kind) for kind in self.images} if self.folder else {}


def _identity(path: str | Path) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def prepare(
    output: Output, jobs: Sequence[Job], other_inputs: Sequence[Path], overwrite: bool
) -> None:
    """Refuses to replace an input or, unless told to, a file that we did not write."""
    if output.folder is None:
        return
    if (output.coco or "labels" in output.images) and any(j.medium != "picture" for j in jobs):
        raise LMNetError("labels and coco are written for pictures; for video, use --write=objects")
    if output.coco and len({job.below for job in jobs}) < len(jobs):
        raise LMNetError(
            "two pictures have one name, which coco.json cannot hold; give their parent"
        )
    files = [job for job in jobs if job.medium != "live"]
    earlier = {
        path: job.result(kind)
        for job in files
        for kind, path in output.paths(job).items()
        if os.path.exists(path)
    }
    read = [*(Path(job.source) for job in files), *other_inputs] if earlier else []
    inputs = set(map(_identity, read))
    for path in earlier:
        if _identity(path) in inputs:
            raise LMNetError(f"{path} is an input too; give another --out")
    foreign = [path for path, name in earlier.items() if not is_marked(path, name)]
    if output.objects and not holds_objects(output.folder / OBJECTS_FILE):
        foreign.append(output.folder / OBJECTS_FILE)
    if output.coco and read_entries(output.folder / COCO_FILE) is None:
        foreign.append(output.folder / COCO_FILE)
    if foreign and not overwrite:
        others = f" and {len(foreign) - 1} more" if foreign[1:] else ""
        raise LMNetError(
            f"{foreign[0]}{others}: not marked as our results, so nothing was done; "
            "give another --out, or --overwrite to replace them"
        )
    output.folder.mkdir(parents=True, exist_ok=True)
    for folder in {output.folder} | {p.parent for job in jobs for p in output.paths(job).values()}:
        remove_drafts(folder, _ABANDONED_SECONDS)


@contextmanager
def named_live(job: Job, folder: Path | None) -> Iterator[Job]:
    """`job`, under a name that no other recording in `folder` has or will take."""
    stamp = time.strftime("live-%Y%m%d-%H%M%S")
    for number in count(1):
        job = replace(job, name=stamp if number == 1 else f"{stamp}-{number}")
        if folder is None:
            yield job
            return
        with suppress(FileExistsError):
            (claim := folder / f".{job.name}").touch(exist_ok=False)
            if not any((folder / job.result(kind)).exists() for kind in KINDS):
                break
            claim.unlink()
    try:
        yield job
    finally:
        claim.unlink(missing_ok=True)
