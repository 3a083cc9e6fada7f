"""Adam and TensorFlow 1's RMSProp, as one fused operation for each weight.

The paper used the latter. Keras's starts its accumulator at zero instead of one, and its
optimizers spend a dozen operations on each weight, which shows on a CPU.
"""

from typing import Any

import tensorflow as tf

from lmnet_tf.models.layers import Tensor
from lmnet_tf.training.recipe import Recipe

# What the two values that are kept for each weight start at.
SLOT_STARTS = {"adam": (0.0, 0.0), "rmsprop": (0.0, 1.0)}

_MOMENTUM = 0.9


def update(
    recipe: Recipe, weight: Any, slots: list[Any], gradient: Tensor, rate: Tensor, step: Tensor
) -> None:
    """Moves this replica's copy of `weight`. `step` counts from 1."""
    first, second = (slot.handle for slot in slots)
    common = {"var": weight.handle, "lr": rate, "grad": gradient}
    if recipe.optimizer == "rmsprop":
        tf.raw_ops.ResourceApplyRMSProp(
            **common, mom=first, ms=second, rho=0.9, momentum=_MOMENTUM, epsilon=1.0
        )
    else:
        tf.raw_ops.ResourceApplyAdam(
            **common,
            m=first,
            v=second,
            beta1=_MOMENTUM,
            beta2=recipe.beta2,
            beta1_power=_MOMENTUM**step,
            beta2_power=recipe.beta2**step,
            epsilon=1e-8,
        )
