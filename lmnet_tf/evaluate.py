"""Scores models or saved maps against masks, at each mask's own size.

python -m lmnet_tf.evaluate (--dataset=NAME | --maps=DIR --masks=DIR)
python -m lmnet_tf.evaluate --images=DIR (--masks=DIR | --labels=PATH) [--depth=DIR]

Repeat --dataset, --model or --maps, or separate with commas, to compare several.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from absl import flags

from lmnet_tf import cli
from lmnet_tf.errors import LMNetError, refuse
from lmnet_tf.extras import require
from lmnet_tf.files import write_whole
from lmnet_tf.muting import muted
from lmnet_tf.parallel import default_threads
from lmnet_tf.scoring.tables import results_markdown
from lmnet_tf.training.recipe import DEPTH_HELP, DEPTH_SCALE_HELP, LABELS_HELP, MASK_FLAGS
from lmnet_tf.zoo import DEFAULT_MODEL

if TYPE_CHECKING:
    from lmnet_tf.data.pairs import Pair
    from lmnet_tf.scoring.evaluation import Method

FLAGS = flags.FlagValues()
flags.DEFINE_multi_string(
    "dataset",
    [],
    "msra-b, hku-is, ecssd, pascal-s, dut-omron or duts; name:split for other than test.",
    flag_values=FLAGS,
)
flags.DEFINE_string("images", None, "Folder of your pictures.", flag_values=FLAGS)
flags.DEFINE_string("masks", None, "Folder of their masks, matched by name.", flag_values=FLAGS)
flags.DEFINE_string("labels", None, LABELS_HELP, flag_values=FLAGS)
flags.DEFINE_string("depth", None, DEPTH_HELP, flag_values=FLAGS)
flags.DEFINE_float("depth_scale", None, DEPTH_SCALE_HELP, flag_values=FLAGS)
flags.DEFINE_string("camera", None, "As for predict. No score depends on it.", flag_values=FLAGS)
flags.DEFINE_multi_string("model", [], cli.MODEL_HELP, flag_values=FLAGS)
flags.DEFINE_multi_string(
    "maps",
    [],
    "Folder of saved maps; for several sets, of one folder named after each.",
    flag_values=FLAGS,
)
flags.DEFINE_boolean(
    "stretch", True, "Min-max stretch each map, except those of empty scenes.", flag_values=FLAGS
)
flags.DEFINE_integer(
    "mask_above", 127, "Level above which a mask is object.", 0, 254, flag_values=FLAGS
)
for _name, (_meaning, _choices) in MASK_FLAGS.items():
    _meaning += f" From: {', '.join(_choices)}."
    flags.DEFINE_enum(_name, _choices[0], _choices, _meaning, flag_values=FLAGS)
flags.DEFINE_string("json", None, "File to write the figures to.", flag_values=FLAGS)
flags.DEFINE_string(
    "report", None, "Folder for tables, curves and sheets of pictures.", flag_values=FLAGS
)
cli.define_threads(FLAGS)
cli.define_store(FLAGS)


def _listed(values: list[str]) -> list[str]:
    """Splits at commas, except in the name of something that exists."""
    return [
        part for value in values for part in ([value] if Path(value).exists() else value.split(","))
    ]


def _sets() -> dict[str, list["Pair"]]:
    from lmnet_tf.data import catalog, pairs
    from lmnet_tf.data.labels import labelled_pairs
    from lmnet_tf.data.survey import survey

    store = cli.store(FLAGS)
    sets = {
        name: catalog.load_pairs(*catalog.parse(name), store) for name in _listed(FLAGS.dataset)
    }
    if FLAGS.labels:
        sets[FLAGS.images] = list(labelled_pairs(Path(FLAGS.images), Path(FLAGS.labels)))
    elif FLAGS.images:
        own, problems = pairs.match(Path(FLAGS.images), Path(FLAGS.masks))
        refuse(problems)
    elif FLAGS.masks:
        own = pairs.masks_alone(Path(FLAGS.masks))
    if FLAGS.masks:
        own = survey(own, Path(FLAGS.masks), FLAGS.mask_values, FLAGS.mask_turn)
        sets[FLAGS.images or FLAGS.masks] = own
    if FLAGS.depth:
        sets[FLAGS.images] = pairs.with_depth(
            sets[FLAGS.images], Path(FLAGS.depth), FLAGS.depth_scale
        )
    return sets


def _model(name: str, threads: int) -> "Method":
    from lmnet_tf.detector import Detector
    from lmnet_tf.scoring.evaluation import model_maps

    with muted():
        return model_maps(name or DEFAULT_MODEL, Detector(name, threads=1, copies=threads))


def _evaluate(_: list[str]) -> None:
    maps = [Path(folder) for folder in _listed(FLAGS.maps)]
    models = _listed(FLAGS.model) or ([] if maps else [""])
    given = {name for name in ("images", "masks", "labels") if FLAGS[name].value}
    if given not in ({"images", "masks"}, {"images", "labels"}, {"masks"}) and (
        given or not FLAGS.dataset
    ):
        raise LMNetError(
            "give --dataset, or --images with --masks or --labels, or --maps and --masks"
        )
    if models and FLAGS.masks and not FLAGS.images:
        raise LMNetError("a model needs pictures; give --images beside --masks")
    if FLAGS.depth and not FLAGS.images:
        raise LMNetError("--depth goes with --images")
    if FLAGS.camera:
        from lmnet_tf.media.calibration import calibration

        calibration(FLAGS.camera)
    if FLAGS.report:
        require("matplotlib", "--report")
    from lmnet_tf.scoring.evaluation import evaluate, saved_maps
    from lmnet_tf.scoring.metrics import Protocol

    threads, protocol = (
        FLAGS.threads or default_threads(),
        Protocol(FLAGS.stretch, FLAGS.mask_above),
    )
    sets, methods = _sets(), [_model(name, threads) for name in models]
    evaluations = [
        evaluate(method, name, pairs, protocol, threads)
        for name, pairs in sets.items()
        for method in methods
        + [saved_maps(folder, Path(name).name if len(sets) > 1 else "") for folder in maps]
    ]
    records = [evaluation.record() for evaluation in evaluations]
    print(results_markdown(records), end="")
    if FLAGS.json:
        several = {"format_version": records[0]["format_version"], "results": records}
        write_whole(
            Path(FLAGS.json), json.dumps(several if len(records) > 1 else records[0]) + "\n"
        )
    if FLAGS.report:
        from lmnet_tf.scoring.report import write_report

        write_report(evaluations, Path(FLAGS.report))
        print(f"wrote the report to {FLAGS.report}")


def main() -> None:
    cli.run(_evaluate, FLAGS, __doc__)


if __name__ == "__main__":
    main()
