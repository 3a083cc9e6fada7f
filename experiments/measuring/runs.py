"""Trains and scores the models that the results need."""

import subprocess
import sys
from pathlib import Path

from experiments import results
from lmnet_tf import Detector
from lmnet_tf.data.catalog import Store, load_pairs
from lmnet_tf.parallel import default_threads
from lmnet_tf.runtime.model_files import RUNS
from lmnet_tf.scoring.evaluation import Evaluation, Method, evaluate, model_maps
from lmnet_tf.scoring.metrics import Protocol

RECIPES = Path(__file__).parents[1]


def command(name: str, store: Store, *options: str) -> None:
    """Runs one of the package's commands on the data of `store`."""
    places = f"--data_dir={store.data_dir}", f"--cache_dir={store.cache_dir}"
    subprocess.run([sys.executable, "-m", f"lmnet_tf.{name}", *options, *places], check=True)


def train(name: str, store: Store, flagfile: str, *options: str) -> Path:
    """Trains runs/`name`, or what is left of it."""
    recipe = f"--flagfile={RECIPES / flagfile}"
    command("train", store, recipe, *options, f"--run={RUNS / name}")
    return RUNS / name


def detector(model: str | Path) -> Detector:
    """One that works on a picture on each core."""
    return Detector(model, threads=1, copies=default_threads())


def maps(name: str, model: str | Path) -> Method:
    return model_maps(name, detector(model))


def on_test_split(method: Method, dataset: str, store: Store) -> Evaluation:
    pairs = load_pairs(dataset, "test", store)
    return evaluate(method, dataset, pairs, Protocol(), default_threads())


def save_scores(method: Method, store: Store, *datasets: str) -> None:
    for dataset in datasets:
        record = on_test_split(method, dataset, store).record()
        results.save(f"score_{method.name}_{dataset}", record)
