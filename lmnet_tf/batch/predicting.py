"""Carries out `predict`'s jobs. One that fails stops no other."""

import errno
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import cv2

from lmnet_tf.batch.coco import COCO_FILE, Entry, coco_entries, coco_entry
from lmnet_tf.batch.lines import OBJECTS_FILE, ObjectLines, Record, object_lines
from lmnet_tf.batch.output import Output, named_live
from lmnet_tf.batch.plan import Job
from lmnet_tf.batch.scenes import Scenes
from lmnet_tf.batch.writers import objects_record, video_writer, write_pictures
from lmnet_tf.errors import LMNetError
from lmnet_tf.media.live import live_frames
from lmnet_tf.media.pictures import read_picture
from lmnet_tf.media.sources import moving_frames
from lmnet_tf.parallel import Result, ordered_map
from lmnet_tf.progress import progress
from lmnet_tf.runtime.loop import detect, detections
from lmnet_tf.runtime.network import Network

_STOPS_ALL = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EPIPE)


def _attempt(work: Callable[[Job], Result], job: Job) -> Result | str:
    """What `work` gives, or the line that says why it failed."""
    try:
        return work(job)
    except LMNetError as error:
        return str(error) if str(error).startswith(job.label) else f"{job.label}: {error}"
    except Exception as error:  # Codecs raise errors of their own.
        if getattr(error, "errno", None) in _STOPS_ALL:
            raise
        if isinstance(error, MemoryError) or getattr(error, "code", 0) == cv2.Error.StsNoMem:
            return f"{job.label}: too large for the memory here; scale it down"
        return f"{job.label}: failed ({' '.join(str(error).split())})"


@dataclass(frozen=True)
class Batch:
    """`workers` frames are in the network at once."""

    network: Network
    scenes: Scenes
    output: Output
    workers: int

    def _picture(self, job: Job) -> tuple[Record | None, Entry | None]:
        picture, output = self.scenes.completed(read_picture(job.source), job), self.output
        found = detect(self.network, picture, self.scenes.region)
        write_pictures(found, job, output, self.network.threads)
        chosen = output.threshold, output.min_area
        return (
            objects_record(found, job, output) if output.objects else None,
            coco_entry(job.below, found.labels(*chosen), found.objects(*chosen))
            if output.coco
            else None,
        )

    def _video(self, lines: ObjectLines, job: Job) -> tuple[None, None]:
        output = self.output
        with ExitStack() as stack:
            if job.medium == "live":
                job = stack.enter_context(named_live(job, output.folder))
                frames, count = live_frames(job.source), 0
            else:
                frames, count = moving_frames(Path(job.source), job.medium, self.scenes.choices)
            stack.enter_context(closing(frames))
            following = output.objects or "overlay" in output.images
            seen = detections(
                self.network, frames, self.scenes.region, output.smoothing, self.workers, following
            )
            stack.enter_context(closing(seen))
            record = stack.enter_context(video_writer(job, output))
            for found in progress(seen, count, "frames"):
                record(found)
                if output.objects:
                    lines.write(objects_record(found, job, output))
        return None, None

    def run(self, jobs: Sequence[Job], refused: int) -> int:
        """Does every job, naming those that fail on standard error. Gives the number that failed.

        `refused` inputs made no job, and so have failed already.
        """
        pictures = [job for job in jobs if job.medium == "picture"]
        videos = [job for job in jobs if job.medium != "picture"]
        folder, output, inputs = self.output.folder, self.output, len(jobs) + refused
        lines_path = folder / OBJECTS_FILE if folder and output.objects else None
        with (
            object_lines(lines_path, jobs[0].medium == "live") as lines,
            coco_entries(folder / COCO_FILE if folder and output.coco else None, inputs) as entries,
            closing(
                ordered_map(partial(_attempt, self._picture), pictures, self.workers)
            ) as stills,
        ):
            results = chain(
                progress(stills, len(pictures), "pictures") if pictures else (),
                (_attempt(partial(self._video, lines), job) for job in videos),
            )
            for result, job in zip(results, pictures + videos, strict=True):
                if isinstance(result, str):
                    print(f"error: {result}", file=sys.stderr)
                    continue
                record, entry = result
                if record:
                    lines.write(record)
                if entry:
                    entries[job.below] = entry
                lines.whole.add(job.label)
            lines.succeeded = len(lines.whole) == inputs
        return len(jobs) - len(lines.whole)
