"""Turns detections into the files and lines that `predict` writes."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path, PurePath

import numpy as np

from lmnet_tf.batch.lines import Record
from lmnet_tf.batch.output import Output
from lmnet_tf.batch.plan import Job
from lmnet_tf.files import scratch, write_whole
from lmnet_tf.media.marks import mark_video, marked_png
from lmnet_tf.media.png import encode_png
from lmnet_tf.parallel import ordered_map
from lmnet_tf.runtime.detection import Detection
from lmnet_tf.runtime.framing import Pixels


def render(found: Detection, kind: str, output: Output) -> Pixels:
    """One of the kinds of picture that `predict` writes: grey, RGB or RGBA."""
    if kind == "mask":
        return found.mask(output.threshold).view(np.uint8) * np.uint8(255)
    if kind == "overlay":
        return found.overlay(output.threshold, output.min_area)
    if kind == "labels":
        labels = found.labels(output.threshold, output.min_area)
        return labels.astype(np.uint8 if labels.max() < 256 else np.uint16)
    return found.map() if kind == "map" else found.cutout(output.threshold)


def objects_record(found: Detection, job: Job, output: Output) -> Record:
    record: Record = {"recording": job.name} if job.medium == "live" else {}
    if found.seconds is not None:
        record |= {"frame": found.frame, "seconds": round(found.seconds, 4)}
    if found.picture.stamp is not None:
        record["stamp"] = round(found.picture.stamp, 6)
    height, width = found.picture.size
    objects = [one.as_dict() for one in found.objects(output.threshold, output.min_area)]
    return {**record, "source": job.label, "width": width, "height": height, "objects": objects}


def write_pictures(found: Detection, job: Job, output: Output, threads: int) -> None:
    """With several threads, one picture is encoded while the next is drawn."""
    paths = output.paths(job)

    def write(drawn: tuple[str, Pixels]) -> None:
        kind, pixels = drawn
        write_whole(paths[kind], marked_png(encode_png(pixels, found.picture), job.result(kind)))

    list(ordered_map(write, ((kind, render(found, kind, output)) for kind in paths), threads))


def _finish(written: Path, path: Path, name: PurePath, failure: object, *_: object) -> None:
    """A stump is better than nothing, but never takes an earlier result's place."""
    if written.exists() and (not failure or written == path or not path.exists()):
        mark_video(written, name)
        os.replace(written, path)


@contextmanager
def video_writer(job: Job, output: Output) -> Iterator[Callable[[Detection], None]]:
    """A live recording is written in its place, so that a power cut leaves it there."""
    live, recordings = job.medium == "live", {}
    with ExitStack() as stack:
        for kind, path in output.paths(job).items():
            from lmnet_tf.media.recording import Recording

            written = path if live else stack.enter_context(scratch(path.parent, path.suffix))
            stack.push(partial(_finish, written, path, job.result(kind)))
            recordings[kind] = stack.enter_context(closing(Recording(written, durable=live)))

        def write(found: Detection) -> None:
            for kind, recording in recordings.items():
                pixels = render(found, kind, output)
                recording.write(pixels, found.seconds or 0, found.picture.duration)

        yield write
