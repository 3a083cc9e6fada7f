"""The bundled scene of a bin."""

from lmnet_tf.media.depth import read_depth
from lmnet_tf.media.pictures import read_picture
from lmnet_tf.runtime.frame import Frame
from lmnet_tf.runtime.framing import Size, nearest, resize
from lmnet_tf.runtime.model_files import SAMPLES

_SIZE = 480, 640
_FOCAL = 560


def sample_bin(size: Size = _SIZE) -> Frame:
    """With its depth and camera, stretched to `size`."""
    rgb, depth = read_picture(SAMPLES / "bin/bin.jpg").rgb, read_depth(SAMPLES / "bin/depth.png")
    height, width = size
    fx, fy = _FOCAL * width / _SIZE[1], _FOCAL * height / _SIZE[0]
    camera = fx, fy, (width - 1) / 2, (height - 1) / 2
    return Frame(resize(rgb, size)).with_depth(nearest(depth, size), camera)
