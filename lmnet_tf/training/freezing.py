"""Which encoder stages do not learn, and where BatchNorm keeps its statistics."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import keras


def encoder_stage(name: str) -> int | None:
    """The encoder stage that a layer or variable belongs to, if any."""
    found = re.match(r"encoder_(\d+)", name)
    return int(found[1]) if found else None


@dataclass(frozen=True)
class Freezing:
    stages: int
    norm: str

    def learns(self, stage: int | None) -> bool:
        return stage is None or stage >= self.stages

    def _keeps_statistics(self, stage: int | None) -> bool:
        in_encoder = self.norm == "encoder" and stage is not None
        return self.norm == "all" or in_encoder or not self.learns(stage)

    @contextmanager
    def statistics_kept(self, model: keras.Model) -> Iterator[None]:
        """Keras keeps the statistics of a layer that is not trainable. That is undone afterwards,
        or it would be saved with the model.
        """
        norms = [
            layer
            for outer in model.layers
            if self._keeps_statistics(encoder_stage(outer.name))
            for layer in outer._flatten_layers()
            if isinstance(layer, keras.layers.BatchNormalization) and layer.trainable
        ]
        for norm in norms:
            norm.trainable = False
        try:
            yield
        finally:
            for norm in norms:
                norm.trainable = True
