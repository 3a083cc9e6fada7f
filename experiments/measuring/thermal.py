"""Makes pairs unlike DUTS, to try fine-tuning on: MSRA-B as a coarse false-colour camera sees it.

python -m experiments.measuring.thermal --data_dir=DIR --out=DIR
"""

from pathlib import Path

import cv2
import numpy as np
from absl import flags

from lmnet_tf import cli
from lmnet_tf.data import augment
from lmnet_tf.data.catalog import load_pairs
from lmnet_tf.files import write_whole
from lmnet_tf.media.pictures import read_picture
from lmnet_tf.media.png import encode_png

FLAGS = flags.FlagValues()
cli.define_store(FLAGS)
flags.DEFINE_string("out", "out/thermal", "Folder for images/ and masks/.", flag_values=FLAGS)

_PAIRS = 200


def _thermal(_: list[str]) -> None:
    random = np.random.default_rng(0)
    pairs = load_pairs("msra-b", "train", cli.store(FLAGS))
    for pair in pairs[:: len(pairs) // _PAIRS][:_PAIRS]:
        grey = cv2.cvtColor(read_picture(pair.image).rgb, cv2.COLOR_RGB2GRAY)
        stripes = random.normal(0, 6, grey.shape[1])
        heat = cv2.convertScaleAbs(augment.blur(255 - grey, 0.003) + stripes)
        rgb = cv2.applyColorMap(heat, cv2.COLORMAP_JET)[..., ::-1]
        write_whole(Path(FLAGS.out, "images", pair.mask.name), encode_png(rgb))
        write_whole(Path(FLAGS.out, "masks", pair.mask.name), encode_png(pair.read_mask()))


if __name__ == "__main__":
    cli.run(_thermal, FLAGS, __doc__)
