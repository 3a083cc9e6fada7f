"""What a recipe asks for at each step: the rate, the input size, and what is frozen."""

import math
from dataclasses import dataclass
from itertools import groupby

from lmnet_tf.runtime.framing import Size
from lmnet_tf.training.recipe import Recipe


@dataclass(frozen=True)
class Phase:
    """Steps that are alike. Without a `size`, the model keeps its own input size."""

    steps: range
    size: Size | None
    frozen_stages: int


class Schedule:
    """A recipe laid out over `pairs` training pairs."""

    def __init__(self, recipe: Recipe, pairs: int) -> None:
        self._recipe = recipe
        self.epoch_steps = math.ceil(pairs / recipe.batch_size)
        self.steps = math.ceil(recipe.epochs * self.epoch_steps)

    def rate(self, step: int) -> float:
        recipe, share = self._recipe, step / self.steps
        warmup = min(1, (step + 1) / max(recipe.warmup_steps, 1))
        if recipe.decay:
            falls = int(share * recipe.epochs + 1e-9) // recipe.decay_epochs
            return recipe.learning_rate * warmup * recipe.decay**falls
        return float(recipe.learning_rate * warmup * (1 - share) ** 0.9)

    def phases(self, first: int = 0, stop: int | None = None) -> list[Phase]:
        sizes: list[Size | None] = [*self._recipe.input_sizes] or [None]
        stages = self._recipe.frozen_stages

        def settings(step: int) -> tuple[Size | None, int]:
            size, frozen = (step * len(values) // self.steps for values in (sizes, stages))
            return sizes[size], int(stages[frozen])

        phases = []
        for alike, group in groupby(range(first, self.steps if stop is None else stop), settings):
            phases.append(Phase(range(first, first := first + sum(1 for _ in group)), *alike))
        return phases

    def seconds(self, first: int, step_seconds: float) -> float:
        """From step `first` to the end, if that step takes `step_seconds` and time follows area."""
        phases = self.phases(first)
        area = sum(len(phase.steps) * math.prod(phase.size or ()) for phase in phases)
        return step_seconds * area / math.prod(phases[0].size or ())
