"""Renders labelled RGB-D scenes of tables, shelves and bins. Started again, it goes on.

python -m lmnet_tf.simulate --out=DIR --frames=N [--meshes=DIR] [--textures=DIR] [--seed=N]
"""

from pathlib import Path

from absl import flags

from lmnet_tf import cli
from lmnet_tf.errors import LMNetError
from lmnet_tf.extras import require
from lmnet_tf.files import walk
from lmnet_tf.parallel import cores

_LARGEST_SIDE = 2048

FLAGS = flags.FlagValues()
flags.DEFINE_string("out", None, "Folder for rgb/, depth/ and labels/.", flag_values=FLAGS)
flags.DEFINE_integer("frames", 1000, "How many to render.", 1, 1_000_000, flag_values=FLAGS)
flags.DEFINE_integer("seed", 0, "Decides every frame.", lower_bound=0, flag_values=FLAGS)
flags.DEFINE_string("size", "240x320", "HEIGHTxWIDTH of a frame.", flag_values=FLAGS)
flags.DEFINE_string("meshes", None, "Folder of your OBJ, STL or PLY parts.", flag_values=FLAGS)
flags.DEFINE_float("mesh_share", 1, "Their share of the objects.", 0, 1, flag_values=FLAGS)
flags.DEFINE_float(
    "mesh_scale", None, "Metres per unit. Default: 1 or 0.001, by their size.", flag_values=FLAGS
)
flags.DEFINE_string(
    "textures", None, "Folder of photos, or a public set such as duts:train.", flag_values=FLAGS
)
cli.define_store(FLAGS)
cli.define_threads(FLAGS, limit="")


def _photos(source: str) -> list[Path]:
    from lmnet_tf.data import catalog
    from lmnet_tf.media.pictures import SUFFIXES

    if ":" in source and not Path(source).exists():
        return [pair.image for pair in catalog.load_pairs(*catalog.parse(source), cli.store(FLAGS))]
    if photos := walk(Path(source), SUFFIXES):
        return photos
    raise LMNetError(f"{source}: holds no pictures; check the path")


def _simulate(_: list[str]) -> None:
    if not FLAGS.out:
        raise LMNetError("give --out, as in: simulate --out=scenes --frames=1000")
    size = cli.parse_size(FLAGS.size, "size")
    if max(size) > _LARGEST_SIDE:
        raise LMNetError(f"--size can be at most {_LARGEST_SIDE} a side; got {FLAGS.size}")
    require("mujoco", "simulating")
    from lmnet_tf.simulation.generating import Simulation
    from lmnet_tf.simulation.meshes import read_parts
    from lmnet_tf.simulation.workshop import Stock

    parts = read_parts(Path(FLAGS.meshes), FLAGS.mesh_scale) if FLAGS.meshes else []
    photos = _photos(FLAGS.textures) if FLAGS.textures else []
    stock = Stock(parts, FLAGS.mesh_share if parts else 0, photos)
    Simulation(Path(FLAGS.out), FLAGS.frames, FLAGS.seed, size, stock).run(FLAGS.threads or cores())


def main() -> None:
    cli.run(_simulate, FLAGS, __doc__)


if __name__ == "__main__":
    main()
