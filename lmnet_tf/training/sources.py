"""Gathers what a recipe starts from: its network, and its training and validation pairs."""

import hashlib
from pathlib import Path

import keras

from lmnet_tf import zoo
from lmnet_tf.data import catalog
from lmnet_tf.data.labels import labelled_pairs
from lmnet_tf.data.pairs import Pair, inspect, match, with_depth
from lmnet_tf.data.survey import survey
from lmnet_tf.errors import LMNetError, refuse
from lmnet_tf.models import heads, networks, pretrained
from lmnet_tf.runtime.model_files import keras_path
from lmnet_tf.training.recipe import Recipe
from lmnet_tf.training.teaching import taught_pairs

_MOST_HELD_OUT = 500


def _carry_over(source: keras.Model, model: keras.Model) -> None:
    """Copies all of `source` into `model`, which may have further layers."""
    places = networks.variables_of(model)
    for name, weight in networks.variables_of(source).items():
        if name not in places or places[name].shape != weight.shape:
            raise LMNetError(f"--init's {name} has no place in {model.name}; drop --architecture")
        places[name].assign(weight)


def starting_model(recipe: Recipe, imagenet_file: Path | None) -> keras.Model:
    keras.utils.set_random_seed(recipe.seed)
    if not recipe.architecture:
        model = heads.load_whole(
            keras_path(recipe.init or (zoo.PICK.name if recipe.labels else "")), imagenet_file
        )
        if recipe.sizes:
            networks.preprocessing(model).size = recipe.input_sizes[-1]
        return model
    chosen = zoo.record(recipe.architecture)
    if not recipe.init:
        return pretrained.start(chosen, recipe.input_sizes[-1], imagenet_file)
    model = networks.build(chosen, recipe.input_sizes[-1])
    _carry_over(heads.load_whole(keras_path(recipe.init), imagenet_file), model)
    return model


def check_fit(recipe: Recipe, model: keras.Model) -> None:
    """Refuses data that the model cannot learn from."""
    if not networks.separates(model):
        if recipe.depth:
            raise LMNetError(f"{model.name} learns without depth; drop --depth")
    elif recipe.masks or recipe.teacher or recipe.datasets or recipe.validation:
        raise LMNetError(
            f"{model.name} keeps objects apart, which masks do not; give --labels alone"
        )


def start_digest(recipe: Recipe) -> str | None:
    """Of the `--init` file, if it is there. Bundled weights go by name, to outlast upgrades."""
    if not recipe.init or recipe.init in zoo.BUNDLED:
        return None
    try:
        return hashlib.sha256(keras_path(recipe.init).read_bytes()).hexdigest()
    except LMNetError:
        return None


def hold_out(pairs: list[Pair], share: float) -> tuple[list[Pair], list[Pair]]:
    """Training and validation pairs. The names alone decide, so every run holds out the same."""
    if len(pairs) < 2:
        raise LMNetError("one pair is too few to train and validate on; give more")
    ranked = sorted(pairs, key=lambda pair: hashlib.sha256(ascii(pair.name).encode()).digest())
    count = min(max(1, int(share * len(pairs))), _MOST_HELD_OUT)
    return ranked[count:], ranked[:count]


def _own_pairs(recipe: Recipe) -> list[Pair]:
    """The user's pictures that have true masks or labels."""
    if recipe.labels:
        pairs = labelled_pairs(Path(recipe.images), Path(recipe.labels))
        scale = recipe.depth_scale or None
        return [*(with_depth(pairs, Path(recipe.depth), scale) if recipe.depth else pairs)]
    if not recipe.masks:
        return []
    own, problems = match(Path(recipe.images), Path(recipe.masks), all_masked=not recipe.teacher)
    own = survey(own, Path(recipe.masks), recipe.mask_values, recipe.mask_turn)
    if problems:
        refuse(problems + inspect(own))
    return own


def _taught(recipe: Recipe, own: list[Pair], cache_dir: Path, threads: int) -> list[Pair]:
    """The user's other pictures, with a teacher's maps."""
    if not recipe.teacher:
        return []
    keras_path(recipe.init)  # Mistakes should not show only after the labelling.
    if (pupil := recipe.architecture or recipe.init) == zoo.PICK.name:
        raise LMNetError(f"{pupil} keeps objects apart, which --teacher does not; give --labels")
    return taught_pairs(Path(recipe.images), own, recipe.teacher, cache_dir, threads)


def split_pairs(
    recipe: Recipe, store: catalog.Store, threads: int = 1
) -> tuple[list[Pair], list[Pair]]:
    """The training and validation pairs. A teacher's maps validate only where no mask can."""

    def public(references: tuple[str, ...], split: str) -> list[Pair]:
        chosen = [catalog.parse(reference, split) for reference in references]
        return [pair for name, part in chosen for pair in catalog.load_pairs(name, part, store)]

    own, validation = _own_pairs(recipe), public(recipe.validation, "validation")
    true = public(recipe.datasets, "train") + own
    taught = _taught(recipe, own, store.cache_dir, threads)
    if validation:
        return true + taught, validation
    if not true:
        print(f"with no true masks, the scores are agreement with {recipe.teacher}")
        return hold_out(taught, recipe.holdout)
    training, validation = hold_out(true, recipe.holdout)
    return training + taught, validation
