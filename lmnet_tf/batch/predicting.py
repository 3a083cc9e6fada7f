"""Carries out `predict`'s jobs. One that fails stops no other."""

import errno
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import cv2

from lmnet_tf.batch.lines import OBJECTS_FILE, ObjectLines, Record, object_lines
from lmnet_tf.batch.output import Output, named_live
from lmnet_tf.batch.plan import Job
from lmnet_tf.batch.writers import objects_record, video_writer, write_pictures
from lmnet_tf.errors import LMNetError
from lmnet_tf.media.pictures import read_picture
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
        return str(error)
    except (MemoryError, cv2.error, OSError, ValueError) as error:
        if getattr(error, "errno", None) in _STOPS_ALL:
            raise
        if isinstance(error, MemoryError) or getattr(error, "code", 0) == cv2.Error.StsNoMem:
            return f"{job.label}: too large for the memory here; scale it down"
        return f"{job.label}: failed ({' '.join(str(error).split())})"


def _picture(network: Network, output: Output, job: Job) -> Record | None:
    found = detect(network, read_picture(job.source))
    write_pictures(found, job, output)
    return objects_record(found, job, output.threshold) if output.objects else None


def _video(network: Network, output: Output, lines: ObjectLines, workers: int, job: Job) -> None:
    with ExitStack() as stack:
        if job.medium == "live":
            from lmnet_tf.media.live import live_frames

            job = stack.enter_context(named_live(job, output.folder))
            frames, count = live_frames(job.source), 0
        else:
            from lmnet_tf.media.video import Video

            video = Video(Path(job.source))
            frames, count = video.frames(), video.count
        stack.enter_context(closing(frames))
        seen = stack.enter_context(closing(detections(network, frames, output.smoothing, workers)))
        record = stack.enter_context(video_writer(job, output))
        for found in progress(seen, count, "frames"):
            record(found)
            if output.objects:
                lines.write(objects_record(found, job, output.threshold))


def predict(
    network: Network, jobs: Sequence[Job], output: Output, workers: int, refused: bool
) -> int:
    """Does every job, naming those that fail on standard error. Gives the number that failed.

    `refused` says that some input made no job, so that the run has failed already.
    """
    pictures = [job for job in jobs if job.medium == "picture"]
    videos = [job for job in jobs if job.medium != "picture"]
    path = output.folder / OBJECTS_FILE if output.folder and output.objects else None
    with object_lines(path, jobs[0].medium == "live") as lines:

        def settle(job: Job, result: Record | str | None) -> None:
            if isinstance(result, str):
                print(f"error: {result}", file=sys.stderr)
                return
            if result:
                lines.write(result)
            lines.whole.add(job.label)

        work = partial(_attempt, partial(_picture, network, output))
        with closing(ordered_map(work, pictures, workers)) as results:
            shown = progress(results, len(pictures), "pictures") if pictures else ()
            for result, job in zip(shown, pictures, strict=True):
                settle(job, result)
        for job in videos:
            settle(job, _attempt(partial(_video, network, output, lines, workers), job))
        lines.succeeded = not refused and len(lines.whole) == len(jobs)
    return len(jobs) - len(lines.whole)
