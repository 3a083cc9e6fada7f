"""One training run, from a recipe to a run folder."""

import math
import shlex
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import tensorflow as tf
from tqdm import tqdm

from lmnet_tf.data.catalog import Store
from lmnet_tf.data.examples import Examples, content_digest
from lmnet_tf.data.pipeline import Stream
from lmnet_tf.errors import LMNetError
from lmnet_tf.models import networks
from lmnet_tf.runtime.framing import Framing
from lmnet_tf.runtime.model_files import as_argument
from lmnet_tf.training import hardware, sources
from lmnet_tf.training.identity import Identity
from lmnet_tf.training.learner import Learner
from lmnet_tf.training.losses import LOSSES, separation_loss
from lmnet_tf.training.recipe import Recipe
from lmnet_tf.training.run_folder import Record, RunFolder, has_begun, merit
from lmnet_tf.training.schedule import Phase, Schedule
from lmnet_tf.training.validation import validate

_LOG_STEPS = 20
_TIMED_STEPS = 8


@dataclass(frozen=True)
class Places:
    """Where and on what a run works, and how often it saves. None of it changes what is learned."""

    run: Path | None
    store: Store
    imagenet_file: Path | None
    checkpoint_seconds: float
    threads: int


def _scores(record: Record) -> str:
    text = f"maxF {record['max_f']:.4f}, MAE {record['mae']:.4f}"
    if "overlap_f" in record:
        text = f"overlap F {record['overlap_f']:.4f}, {text}"
    if "left_empty" in record:
        text += f", {record['left_empty']:.0%} of {record['empty_scenes']} empty scenes left empty"
    return text


class Run:
    """Opens the data and the run folder; `train` goes on from the folder's last checkpoint."""

    def __init__(self, recipe: Recipe, places: Places) -> None:
        self._recipe, self._places = recipe, places
        self._hardware = hardware.choose(recipe, places.threads)
        training, held_out = sources.split_pairs(recipe, places.store, places.threads)
        pairs, cache_dir = training + held_out, places.store.cache_dir
        self._schedule = Schedule(recipe, len(training))

        identity = Identity(recipe, content_digest(pairs, cache_dir), sources.start_digest(recipe))
        path = (places.run or identity.existing_folder()) if self._hardware.is_chief else None
        folder = None
        if path and has_begun(path, identity):
            folder = RunFolder(path, identity, self._schedule.steps)
        model = (folder and folder.model) or sources.starting_model(recipe, places.imagenet_file)

        sources.check_fit(recipe, model)
        apart = networks.separates(model)

        preprocess = networks.preprocessing(model)
        self._framing = Framing(preprocess.size, preprocess.framing)
        longest = max(512, *preprocess.size, *map(max, recipe.input_sizes))
        examples = Examples(pairs, longest, cache_dir, places.threads, apart)
        self._held_out = examples.part(range(len(training), len(examples)))
        self._stream = Stream(
            examples.part(range(len(training))),
            recipe.batch_size,
            recipe.seed,
            recipe.augment,
            recipe.empty_share,
            loaders=max(1, places.threads // 2),
            depth_share=recipe.depth_share,
        )

        if self._hardware.is_chief:
            path = path or identity.new_folder(model.name)
            folder = folder or RunFolder(path, identity, self._schedule.steps)
            kind = "validation" if recipe.validation else "held-out"
            print(f"{path}: {len(training)} training and {len(held_out)} {kind} pairs")
        print(self._hardware, flush=True)
        loss = separation_loss if apart else LOSSES[recipe.loss]
        self.learner = Learner(model, recipe, self._hardware, loss)
        self.learner.restore(folder.state if folder else {}, self._schedule)
        if folder and folder.model is None:
            folder.begin(self.learner.state())
        self._folder, self._saved_at = folder, time.monotonic()
        self._step_seconds: list[float] = []

    def _diverged(self, step: int) -> LMNetError:
        return LMNetError(
            f"the loss or the weights stopped being finite at step {step}; earlier checkpoints "
            "are untouched; start a new run with a lower --learning_rate"
        )

    def _save(self, step: int, validating: bool) -> None:
        folder = self._folder
        if folder is None:
            return
        state = self.learner.state()
        if not all(np.isfinite(value).all() for value in state.values()):
            raise self._diverged(step)
        validation = None
        if validating:
            scores, samples = validate(
                self.learner.predict, self._held_out, self._framing, 4 * self._hardware.lanes
            )
            epoch = step / self._schedule.epoch_steps
            validation = {"epoch": epoch, "step": step, **scores}, samples
            tqdm.write(f"epoch {epoch:.4g}: {_scores(scores)}")
        now = time.monotonic()
        folder.seconds, self._saved_at = folder.seconds + now - self._saved_at, now
        folder.checkpoint(state, self.learner.model, validation)

    def _foretell(self, step: int, seconds: float) -> None:
        """Prints the expected time, once a few steps have shown the rate."""
        times = self._step_seconds
        if len(times) < _TIMED_STEPS:
            times.append(seconds)
            if len(times) == _TIMED_STEPS or step + 1 == self._schedule.steps:
                usual = sorted(times)[(len(times) - 1) // 2]
                left = tqdm.format_interval(self._schedule.seconds(step, usual))
                rate = self._recipe.batch_size / usual
                tqdm.write(f"expected time: {left} and validation, from {rate:.3g} images a second")

    def _train_phase(self, phase: Phase, bar: tqdm) -> None:
        schedule, framing = self._schedule, self._framing
        if phase.size:
            framing = Framing(phase.size, framing.mode)
        dataset = partial(self._stream.dataset, phase.steps, framing)
        batches = iter(self._hardware.strategy.distribute_datasets_from_function(dataset))
        learn, losses = self.learner.stepper(phase.frozen_stages), []
        for step in phase.steps:
            rate, done, began = schedule.rate(step), step + 1, time.monotonic()
            try:
                batch = next(batches)
            except tf.errors.UnknownError:  # Left uncaught, it would keep the process from ending.
                raise self._stream.examples.unreadable() from None
            losses.append(float(learn(batch, tf.constant(rate))))
            if not math.isfinite(losses[-1]):
                raise self._diverged(done)
            self._foretell(step, time.monotonic() - began)
            bar.update(self._recipe.batch_size)
            if self._folder and len(losses) >= _LOG_STEPS:
                loss = sum(losses) / len(losses)
                self._folder.log(done, {"loss": loss, "learning_rate": rate})
                bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
                losses.clear()
            validating = done % schedule.epoch_steps == 0 or done == schedule.steps
            if validating or time.monotonic() - self._saved_at > self._places.checkpoint_seconds:
                self._save(done, validating)

    def train(self) -> None:
        first, steps, folder = self.learner.step, self._schedule.steps, self._folder
        if first:
            print(f"resuming at step {first} of {steps}", flush=True)
        elif folder and not folder.history and not self._recipe.architecture:
            self._save(0, validating=True)
        with tqdm(
            total=steps * self._recipe.batch_size,
            initial=first * self._recipe.batch_size,
            unit=" images",
            mininterval=2,
            disable=folder is None,
        ) as bar:
            for phase in self._schedule.phases(first):
                self._train_phase(phase, bar)
        if folder:
            best, model = max(folder.history, key=merit), shlex.quote(as_argument(folder.path))
            if folder.history[0]["step"] == 0:
                print(f"before: {_scores(folder.history[0])}")
            print(f"after: {_scores(best)} (epoch {best['epoch']:.4g}); use --model={model}")
