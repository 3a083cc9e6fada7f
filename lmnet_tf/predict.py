"""Finds salient objects in pictures, folders, videos, ROS bags, cameras (0) and streams (rtsp://...).

python -m lmnet_tf.predict INPUT... --out=DIR [--model=M] [--write=map,mask,cutout,overlay,objects]
"""

import os
import sys
from pathlib import Path

from absl import flags

from lmnet_tf import cli
from lmnet_tf.errors import LMNetError
from lmnet_tf.muting import muted
from lmnet_tf.parallel import default_threads

FLAGS = flags.FlagValues()
flags.DEFINE_string(
    "out", None, "Folder for the results, or - for objects on standard output.", flag_values=FLAGS
)
cli.define_model(FLAGS)
flags.DEFINE_list(
    "write",
    None,
    "From: map, mask, cutout, overlay, labels, objects, coco. Default: mask,cutout,overlay.",
    flag_values=FLAGS,
)
flags.DEFINE_float(
    "threshold", 0.5, "Saliency above which a pixel is object.", 0, 1, flag_values=FLAGS
)
flags.DEFINE_float(
    "smooth", 0, "In video, the share of the previous map to keep.", 0, 0.99, flag_values=FLAGS
)
flags.DEFINE_float(
    "min_area", 0.001, "Least share of the picture or region in an object.", 0, 1, flag_values=FLAGS
)
flags.DEFINE_string("region", "", "Where to look: x,y,width,height, or a mask.", flag_values=FLAGS)
flags.DEFINE_string(
    "depth", "", "Folder of aligned depth files, matched by name; or one file.", flag_values=FLAGS
)
flags.DEFINE_float(
    "depth_scale",
    None,
    "Metres per unit. Default: integers are millimetres, floats are metres.",
    flag_values=FLAGS,
)
flags.DEFINE_string(
    "camera", "", "For grasps: fx,fy,cx,cy in pixels, or ROS's calibration YAML.", flag_values=FLAGS
)
flags.DEFINE_string("topic", "", "A bag's colour topic, where it has several.", flag_values=FLAGS)
flags.DEFINE_string("depth_topic", "", "A bag's aligned depth topic, or none.", flag_values=FLAGS)
flags.DEFINE_boolean(
    "overwrite", False, "Also replace files in --out that are not our results.", flag_values=FLAGS
)
cli.define_threads(FLAGS)


def _predict(sources: list[str]) -> None:
    if not sources or not FLAGS.out:
        raise LMNetError("give an input and --out, as in: predict photo.jpg --out=results")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")  # Its messages repeat ours.
    from lmnet_tf.batch.output import Output, prepare
    from lmnet_tf.batch.plan import plan
    from lmnet_tf.batch.predicting import Batch
    from lmnet_tf.batch.scenes import Scenes
    from lmnet_tf.detector import Detector
    from lmnet_tf.media.calibration import calibration
    from lmnet_tf.media.marks import KINDS
    from lmnet_tf.media.ros.bags import Choices

    folder = None if FLAGS.out == "-" else Path(FLAGS.out)
    known = [*KINDS, "objects", "coco"] if folder else ["objects"]
    kinds = FLAGS.write or (["mask", "cutout", "overlay"] if folder else known)
    if not set(kinds) <= set(known):
        raise LMNetError(
            f"with --out={FLAGS.out}, --write takes {', '.join(known)}; got {','.join(kinds)}"
        )
    images = tuple(kind for kind in KINDS if kind in kinds)
    jobs, problems = plan(sources)
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    if not jobs:
        sys.exit(1)

    # Many frames go fastest one to a core; a single or live one goes fastest on all cores.
    threads = FLAGS.threads or default_threads()
    workers = threads if len(jobs) > 1 or jobs[0].medium in ("video", "bag") else 1
    with muted():
        detector = Detector(FLAGS.model, threads // workers, copies=workers)
    camera = calibration(FLAGS.camera) if FLAGS.camera else None
    choices = Choices(FLAGS.topic, FLAGS.depth_topic, camera, FLAGS.depth_scale)
    scenes = Scenes(jobs, FLAGS.depth, FLAGS.region, choices, detector.network.separates)
    output = Output(
        folder,
        images,
        "objects" in kinds,
        "coco" in kinds,
        FLAGS.threshold,
        FLAGS.min_area,
        FLAGS.smooth,
    )
    prepare(output, jobs, scenes.files, FLAGS.overwrite)
    cli.stop_on_signals()
    failures = Batch(detector.network, scenes, output, workers).run(jobs, refused=len(problems))
    if folder and failures < len(jobs):
        print(
            f"wrote {', '.join(kinds)} for {len(jobs) - failures} of {len(jobs)} inputs to {folder}"
        )
    if failures or problems:
        sys.exit(1)


def main() -> None:
    cli.run(_predict, FLAGS, __doc__, inputs=True)


if __name__ == "__main__":
    main()
