"""Carries out `predict`'s jobs."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from lmnet_tf.errors import LMNetError
from lmnet_tf.parallel import Item, ordered_map
from lmnet_tf.runtime.detection import Detection, detect
from lmnet_tf.runtime.network import Network
from lmnet_tf.runtime.pictures import Picture
from lmnet_tf.runtime.plan import OBJECTS_FILE, Job
from lmnet_tf.runtime.video import Frame, Recording, Video
from lmnet_tf.runtime.writers import JsonLines, objects_record, render, write_png


@dataclass(frozen=True)
class Output:
    """What to write. Without a `folder`, objects go to standard output."""

    folder: Path | None
    images: tuple[str, ...]
    objects: bool
    threshold: float
    smoothing: float

    def paths(self, job: Job) -> dict[str, Path]:
        return {kind: job.output(self.folder, kind) for kind in self.images} if self.folder else {}


def progress(items: Iterable[Item], total: int, unit: str) -> Iterable[Item]:
    """Shows a progress bar on a terminal."""
    if total == 1 or not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, total=total or None, unit=f" {unit}", leave=False)


def smooth(found: Detection, previous: Detection | None, smoothing: float) -> Detection:
    """Keeps a share of the previous frame's map."""
    if not smoothing or previous is None or previous.coarse.shape != found.coarse.shape:
        return found
    return Detection(
        found.picture, found.coarse + np.float32(smoothing) * (previous.coarse - found.coarse)
    )


def _picture(network: Network, output: Output, job: Job) -> dict[str, Any] | LMNetError | None:
    try:
        found = detect(network, Picture(job.source))
        for kind, path in output.paths(job).items():
            write_png(path, render(found, kind, output.threshold), found.picture.profile)
    except LMNetError as error:
        return error
    return objects_record(found, job.label, output.threshold) if output.objects else None


def _video(network: Network, output: Output, job: Job, lines: JsonLines, workers: int) -> None:
    def look(frame: Frame) -> tuple[Frame, Detection]:
        return frame, detect(network, Picture(cv2.cvtColor(frame.bgr, cv2.COLOR_BGR2RGB)))

    video, found = Video(job), None
    with ExitStack() as stack:
        recordings = {
            kind: stack.enter_context(closing(Recording(path, video.rate)))
            for kind, path in output.paths(job).items()
        }
        frames = stack.enter_context(closing(video.frames()))
        seen = stack.enter_context(closing(ordered_map(look, frames, workers)))
        for frame, latest in progress(seen, video.count, "frames"):
            found = smooth(latest, found, output.smoothing)
            for kind, recording in recordings.items():
                recording.write(render(found, kind, output.threshold))
            if output.objects:
                record = objects_record(found, job.label, output.threshold)
                lines.write({"frame": frame.index, "seconds": round(frame.seconds, 4), **record})


def predict(network: Network, jobs: Sequence[Job], output: Output, workers: int) -> int:
    """Does every job, naming those that fail on standard error. Gives the number that failed."""
    failures = 0

    def report(error: LMNetError) -> None:
        nonlocal failures
        failures += 1
        print(f"error: {error}", file=sys.stderr)

    pictures = [job for job in jobs if job.medium == "picture"]
    with closing(JsonLines(output.folder and output.folder / OBJECTS_FILE)) as lines:
        results = ordered_map(partial(_picture, network, output), pictures, workers)
        for result in progress(results, len(pictures), "pictures"):
            if isinstance(result, LMNetError):
                report(result)
            elif result:
                lines.write(result)
        for job in (job for job in jobs if job.medium != "picture"):
            try:
                _video(network, output, job, lines, workers)
            except LMNetError as error:
                report(error)
    return failures
