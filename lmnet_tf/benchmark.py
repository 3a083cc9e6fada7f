"""Times a model on this machine, from an RGB array to the full-size map.

lmnet-pick is timed from a crowded bin with depth to its objects and grasps.

python -m lmnet_tf.benchmark [--model=M] [--threads=N] [--json=FILE]
"""

import json
from pathlib import Path

from absl import flags

from lmnet_tf import cli
from lmnet_tf.files import write_whole
from lmnet_tf.muting import muted
from lmnet_tf.parallel import default_threads

FLAGS = flags.FlagValues()
cli.define_model(FLAGS)
cli.define_threads(FLAGS)
flags.DEFINE_string("picture_size", "480x640", "HEIGHTxWIDTH of the array.", flag_values=FLAGS)
flags.DEFINE_integer("runs", 200, "How many calls to time.", lower_bound=1, flag_values=FLAGS)
flags.DEFINE_string("json", None, "File to write the figures to.", flag_values=FLAGS)


def _benchmark(_: list[str]) -> None:
    from lmnet_tf.detector import Detector
    from lmnet_tf.media.pictures import read_picture
    from lmnet_tf.media.samples import sample_bin
    from lmnet_tf.runtime.frame import Frame
    from lmnet_tf.runtime.framing import resize
    from lmnet_tf.runtime.model_files import SAMPLES
    from lmnet_tf.runtime.timing import benchmark

    threads = FLAGS.threads or default_threads()
    size = cli.parse_size(FLAGS.picture_size, "picture_size")
    with muted():
        network = Detector(FLAGS.model, threads).network
    coffee = SAMPLES / "coffee.jpg"
    picture = (
        sample_bin(size) if network.separates else Frame(resize(read_picture(coffee).rgb, size))
    )
    result = {"threads": threads, **benchmark(network, picture, FLAGS.runs)}
    print(
        "{architecture}, {precision}, input {input_size[0]}x{input_size[1]}, "
        "picture {picture_size[0]}x{picture_size[1]}, threads: {threads}".format(**result)
    )
    for stage, times in result["milliseconds"].items():
        print(f"{stage:<14}{times['median']:8.2f} ms median{times['p99']:8.2f} ms 99th percentile")
    print(f"peak memory   {result['peak_memory_mb']:8.0f} MB")
    print(f"file          {result['file_mb']:8.2f} MB")
    print(f"parameters    {result['parameters'] / 1e6:8.2f} M")
    print(f"multiply-adds {result['multiply_adds'] / 1e9:8.2f} G")
    if FLAGS.json:
        write_whole(Path(FLAGS.json), json.dumps(result, indent=1))


def main() -> None:
    cli.run(_benchmark, FLAGS, __doc__)


if __name__ == "__main__":
    main()
