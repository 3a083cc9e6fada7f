"""Frames from anything that `Detector.stream` takes."""

import copy
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from lmnet_tf.errors import LMNetError, refuse
from lmnet_tf.media.addresses import is_live
from lmnet_tf.media.cameras import Frames
from lmnet_tf.media.folders import Medium, media_files
from lmnet_tf.media.live import live_frames
from lmnet_tf.media.pictures import FilePath, Still, as_frame, read_picture
from lmnet_tf.media.ros.bags import Choices, bag_frames
from lmnet_tf.runtime.frame import Frame

Source = FilePath | int | Iterable[Still]


def moving_frames(path: Path, medium: Medium, choices: Choices) -> tuple[Frames, int]:
    """Those of a video or a bag, and how many it claims to have, or 0."""
    if medium == "bag":
        return bag_frames(path, choices), 0
    from lmnet_tf.media.video import Video

    video = Video(path)
    return video.frames(), video.count


def _files(source: Path, choices: Choices) -> Frames:
    """A bad file stops no other: they are all named at the end."""
    files, problems = media_files(source)
    for path, medium in files:
        try:
            if medium != "picture":
                yield from moving_frames(path, medium, choices)[0]
            else:
                frame = read_picture(path)
                frame.rgb  # noqa: B018  A JPEG shows its faults only when it is decoded.
                yield frame
        except LMNetError as error:
            problems.append(str(error))
    refuse(problems)


def _numbered(frames: Iterator[Frame]) -> Frames:
    for index, frame in enumerate(frames):
        frame.index = index
        yield frame


def frames_of(source: Source, choices: Choices) -> Frames:
    if isinstance(source, int | np.integer):
        yield from live_frames(str(source))
    elif isinstance(source, str) and is_live(source):
        yield from live_frames(source)
    elif isinstance(source, str | os.PathLike):
        with closing(_files(Path(source), choices)) as frames:
            yield from _numbered(frames)
    elif isinstance(source, Iterable) and getattr(source, "ndim", 4) == 4:
        yield from _numbered(copy.copy(as_frame(still)) for still in source)
    else:
        raise LMNetError(
            "expected a video, bag, folder, camera, address or an iterable of pictures, got one "
            f"{type(source).__name__}; for one picture, call the detector itself"
        )
