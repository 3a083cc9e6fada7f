"""What `predict` knows of a scene beside its picture: depth, camera and region."""

from collections.abc import Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from lmnet_tf.batch.plan import Job
from lmnet_tf.errors import LMNetError
from lmnet_tf.files import by_name
from lmnet_tf.media.depth import DEPTH_SUFFIXES, read_depth
from lmnet_tf.media.masks import OBJECT_ABOVE, read_mask
from lmnet_tf.media.ros.bags import Choices
from lmnet_tf.runtime.frame import Frame


def _region(text: str) -> ArrayLike:
    if Path(text).exists():
        return read_mask(Path(text)) > OBJECT_ABOVE
    try:
        x, y, width, height = map(int, text.split(","))
    except ValueError:
        raise LMNetError(f"--region takes x,y,width,height or a mask's file; got {text}") from None
    return x, y, width, height


class Scenes:
    """From the flags' texts, each of which may be empty. A model that `separates` has a use for
    depth without a camera.

    Attributes:
        region: for every frame.
        files: those that are read beside the inputs.
    """

    def __init__(
        self, jobs: Sequence[Job], depth: str, region: str, choices: Choices, separates: bool
    ) -> None:
        media = {job.medium for job in jobs}
        if depth and media != {"picture"}:
            raise LMNetError("--depth goes with pictures; a bag's depth is its --depth_topic")
        if (choices.topic or choices.depth_topic) and "bag" not in media:
            raise LMNetError("--topic and --depth_topic go with a bag")
        if (not depth and "bag" not in media) if choices.camera else (depth and not separates):
            raise LMNetError("grasps need both --depth and --camera=fx,fy,cx,cy")
        self.region, self.choices = _region(region) if region else None, choices
        self._folder, self._with_depth = Path(depth), bool(depth)
        if depth and len(jobs) == 1 and self._folder.is_file():
            self._depths = {jobs[0].stem: [self._folder]}
        else:
            self._depths = by_name(self._folder, DEPTH_SUFFIXES) if depth else {}
        self.files = [path for paths in self._depths.values() for path in paths]
        self.files += [Path(region)] if region and Path(region).exists() else []

    def completed(self, picture: Frame, job: Job) -> Frame:
        """With its depth, which is matched by name."""
        if not self._with_depth:
            return picture
        paths = self._depths.get(job.stem, [])
        if len(paths) != 1:
            raise LMNetError(
                f"needs one depth file of its name in {self._folder}, not {len(paths)}"
            )
        camera = self.choices.camera.fitting(picture.size) if self.choices.camera else None
        return picture.with_depth(read_depth(paths[0]), camera, self.choices.depth_scale)
