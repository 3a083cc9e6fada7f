"""One training run, from a recipe to a run folder."""

import hashlib
import math
import time
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from lmnet_tf.data.builders import Examples
from lmnet_tf.data.catalog import Store
from lmnet_tf.data.pipeline import Stream
from lmnet_tf.errors import LMNetError
from lmnet_tf.models import networks
from lmnet_tf.runtime.framing import Framing
from lmnet_tf.runtime.model_files import RUNS
from lmnet_tf.training import hardware, sources
from lmnet_tf.training.forward import Freezing
from lmnet_tf.training.learner import Learner, fresh_state
from lmnet_tf.training.recipe import Recipe
from lmnet_tf.training.run_folder import Record, RunFolder, merit
from lmnet_tf.training.validation import validate

_LOG_STEPS = 20


@dataclass(frozen=True)
class Places:
    """Where a run reads and writes, and how often. None of it changes what is learned."""

    run: Path | None
    store: Store
    imagenet_file: Path | None
    checkpoint_seconds: float


def _scores(record: Record) -> str:
    return f"maxF {record['max_f']:.4f}, MAE {record['mae']:.4f}"


class Run:
    """Opens the data and the run folder; `train` goes on from the folder's last checkpoint."""

    def __init__(self, recipe: Recipe, places: Places) -> None:
        self._recipe, self._places = recipe, places
        training, held_out = sources.split_pairs(recipe, places.store)
        self._hardware = hardware.choose(recipe)
        model = sources.starting_model(recipe, places.imagenet_file)

        longest = max(512, *networks.preprocessing(model).size, *map(int, recipe.sizes))
        examples = Examples(training + held_out, longest, places.store.cache_dir)
        self._held_out = examples.part(range(len(training), len(examples)))
        self._stream = Stream(
            examples.part(range(len(training))),
            recipe.batch_size,
            recipe.seed,
            recipe.augment,
            recipe.empty_share,
        )
        self._epoch_steps = math.ceil(len(training) / recipe.batch_size)
        self._steps = math.ceil(recipe.epochs * self._epoch_steps)

        self._folder = None
        if self._hardware.is_chief:
            mark = hashlib.sha256((recipe.flagfile() + examples.digest).encode()).hexdigest()
            path = places.run or RUNS / f"{model.name}-{mark[:8]}"
            self._folder = RunFolder(path, recipe, examples.digest)
            kind = "validation" if recipe.validation else "held-out"
            print(f"{path}: {len(training)} training and {len(held_out)} {kind} pairs", flush=True)
        resumed = self._folder and self._folder.resume()
        model, state = resumed or (model, fresh_state(model, recipe))
        preprocess = networks.preprocessing(model)
        self._framing = Framing(preprocess.size, preprocess.framing)
        self.learner = Learner(model, recipe, self._hardware, state)
        self._saved_at = time.monotonic()

    def _phase(self, step: int) -> tuple[Framing, Freezing]:
        def current(values: tuple[str, ...]) -> int:
            return int(values[step * len(values) // self._steps])

        recipe, framing = self._recipe, self._framing
        if recipe.sizes:
            framing = Framing((current(recipe.sizes), current(recipe.sizes)), framing.mode)
        return framing, Freezing(current(recipe.frozen_stages), recipe.frozen_norm)

    def _diverged(self, step: int) -> LMNetError:
        return LMNetError(
            f"the loss or the weights stopped being finite at step {step}; earlier checkpoints "
            "are untouched; start a new run with a lower --learning_rate"
        )

    def _save(self, step: int, validating: bool) -> None:
        folder = self._folder
        if folder is None:
            return
        state, model = self.learner.state(), self.learner.trained_model()
        if not all(np.isfinite(value).all() for value in state.values()):
            raise self._diverged(step)
        validation = None
        if validating:
            scores, samples = validate(
                self.learner.predict, self._held_out, self._framing, 4 * self._hardware.lanes
            )
            epoch = step / self._epoch_steps
            validation = {"epoch": epoch, "step": step, **scores}, samples
            tqdm.write(f"epoch {epoch:.4g}: {_scores(scores)}")
        now = time.monotonic()
        folder.seconds, self._saved_at = folder.seconds + now - self._saved_at, now
        folder.checkpoint(state, model, validation)

    def _train_phase(self, steps: range, framing: Framing, freezing: Freezing, bar: tqdm) -> None:
        dataset = partial(self._stream.dataset, steps, framing)
        batches = self._hardware.strategy.distribute_datasets_from_function(dataset)
        learn, losses = self.learner.stepper(freezing), []
        for step, batch in zip(steps, batches, strict=False):
            rate, done = self._recipe.rate(step, self._steps), step + 1
            losses.append(float(learn(batch, tf.constant(rate))))
            if not math.isfinite(losses[-1]):
                raise self._diverged(done)
            bar.update(self._recipe.batch_size)
            if self._folder and len(losses) >= _LOG_STEPS:
                loss = sum(losses) / len(losses)
                self._folder.log(done, {"loss": loss, "learning_rate": rate})
                bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
                losses.clear()
            validating = done % self._epoch_steps == 0 or done == self._steps
            if validating or time.monotonic() - self._saved_at > self._places.checkpoint_seconds:
                self._save(done, validating)

    def train(self) -> None:
        first, size, folder = self.learner.step, self._recipe.batch_size, self._folder
        if first:
            print(f"resuming at step {first} of {self._steps}", flush=True)
        elif folder and not folder.history and not self._recipe.architecture:
            self._save(0, validating=True)
        with tqdm(
            desc=self._hardware.dtype.name,
            total=self._steps * size,
            initial=first * size,
            unit=" images",
            mininterval=2,
            disable=folder is None,
        ) as bar:
            for phase, group in groupby(range(first, self._steps), self._phase):
                steps = range(first, first := first + sum(1 for _ in group))
                self._train_phase(steps, *phase, bar)
        if folder:
            best = max(folder.history, key=merit)
            if folder.history[0]["step"] == 0:
                print(f"before: {_scores(folder.history[0])}")
            print(f"after: {_scores(best)} (epoch {best['epoch']:.4g}); use --model={folder.path}")
