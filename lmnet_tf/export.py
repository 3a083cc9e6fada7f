"""Exports a model to TFLite, checks the file, and writes it only if it passes.

python -m lmnet_tf.export --tflite [--model=M] [--out=FILE] [--precision=P] [--input_size=HxW]
"""

from pathlib import Path

from absl import flags

from lmnet_tf import cli
from lmnet_tf.errors import LMNetError
from lmnet_tf.extras import start_tensorflow
from lmnet_tf.runtime.model_files import keras_path, newest_run
from lmnet_tf.training.recipe import STRIDE
from lmnet_tf.zoo import DEFAULT_MODEL

_LARGEST_SIDE = 2048

FLAGS = flags.FlagValues()
flags.DEFINE_boolean("tflite", True, "Export to TFLite, the only format.", flag_values=FLAGS)
flags.DEFINE_string(
    "model",
    "",
    "A bundled name, run folder or .keras file. Default: the newest in runs/, or lmnet-edge.",
    flag_values=FLAGS,
)
flags.DEFINE_string(
    "out", None, "File to write. Default: named after the model.", flag_values=FLAGS
)
flags.DEFINE_enum(
    "precision",
    "float32",
    ["float32", "float16", "dynamic", "int8"],
    "Of the file. dynamic has 8-bit matrix products, for lmnet-large, and needs no calibration.",
    flag_values=FLAGS,
)
flags.DEFINE_string("input_size", None, "HEIGHTxWIDTH. Default: as trained.", flag_values=FLAGS)
flags.DEFINE_string(
    "calibration",
    None,
    "Folder of pictures like your camera's, to calibrate and check on. Default for int8: DUTS-TR, "
    "or for lmnet-pick a bundled scene.",
    flag_values=FLAGS,
)
cli.define_store(FLAGS)


def _input_size(text: str) -> tuple[int, int]:
    wanted = cli.parse_size(text, "input_size")
    if max(wanted) > _LARGEST_SIDE:
        raise LMNetError(f"--input_size can be at most {_LARGEST_SIDE} a side; got {text}")
    height, width = (max(1, (side + STRIDE // 2) // STRIDE) * STRIDE for side in wanted)
    if (height, width) != wanted:
        print(f"sides must be multiples of {STRIDE}: using {height}x{width} for {text}")
    return height, width


def _pictures(separates: bool) -> list[Path]:
    from lmnet_tf.data.catalog import load_pairs
    from lmnet_tf.files import walk
    from lmnet_tf.media.pictures import SUFFIXES

    if FLAGS.calibration:
        return walk(Path(FLAGS.calibration), SUFFIXES)
    if FLAGS.precision != "int8" or separates:
        return []
    try:
        pairs = load_pairs("duts", "train", cli.store(FLAGS))
    except LMNetError as error:
        raise LMNetError(
            f"int8 needs pictures: give --calibration=DIR, or DUTS-TR ({error})"
        ) from None
    return [pair.image for pair in pairs]


def _export(_: list[str]) -> None:
    if not FLAGS.tflite:
        raise LMNetError("TFLite is the only format; give --tflite")
    chosen = FLAGS.model or newest_run() or ""
    source, model = keras_path(chosen), chosen or DEFAULT_MODEL
    print(f"model: {model}", flush=True)
    size = _input_size(FLAGS.input_size) if FLAGS.input_size else None
    name = Path(model).resolve().name.removesuffix(".keras") + (
        f"-{size[0]}x{size[1]}" if size else ""
    )
    out = Path(FLAGS.out or f"{name}-{FLAGS.precision}.tflite")
    if out.suffix != ".tflite":
        raise LMNetError(f"--out must name a .tflite file; got {out}")
    start_tensorflow("exporting")
    from lmnet_tf.deploy.exporting import export
    from lmnet_tf.models import heads, networks

    network = heads.load_whole(source)
    export(network, out, FLAGS.precision, size, _pictures(networks.separates(network)))


def main() -> None:
    cli.run(_export, FLAGS, __doc__)


if __name__ == "__main__":
    main()
