"""The training step, held to plain Keras."""

import os
import subprocess
import sys
from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from conftest import ROOT
from small_networks import network, other_layers, our_blocks

from lmnet_tf import zoo
from lmnet_tf.models import blocks, networks
from lmnet_tf.training.freezing import Freezing, encoder_stage
from lmnet_tf.training.fused import FusedConvolution
from lmnet_tf.training.hardware import Hardware
from lmnet_tf.training.kernels import convolve
from lmnet_tf.training.learner import Learner
from lmnet_tf.training.losses import LOSSES
from lmnet_tf.training.recipe import Recipe
from lmnet_tf.training.schedule import Schedule
from lmnet_tf.training.swapping import faster

RECIPE = Recipe(datasets=("duts",), batch_size=4, encoder_rate_scale=0.5)
RATE = 0.01
RANDOM = np.random.default_rng(0)
RGB = RANDOM.integers(0, 256, (4, 32, 32, 3), np.uint8) // np.uint8([1, 2, 3, 4]).reshape(
    4, 1, 1, 1
)
MASKS = np.uint8(RGB[..., :1] > 50) * 255


def learner(model, recipe, lanes=1, precision="float32", loss=LOSSES["iou"]):
    return Learner(model, recipe, Hardware(tf.distribute.get_strategy(), precision, lanes), loss)


def step(learning, frozen_stages, inputs=(RGB,), truths=MASKS):
    return float(learning.stepper(frozen_stages)((inputs, truths), tf.constant(RATE)))


def values(model):
    return {name: variable.numpy() for name, variable in networks.variables_of(model).items()}


def disturbed(model):
    """With biases and statistics that are not the neutral ones."""
    random = np.random.default_rng(1)
    for weight in model.weights:
        if len(weight.shape) == 1:
            weight.assign(weight.numpy() + random.uniform(0, 0.5, weight.shape))
    return model


def keras_step(model, recipe, frozen_stages, lanes):
    """One step with nothing of ours but the loss. Gives that, and the gradients."""
    named = networks.variables_of(model)
    frozen = {n for n in named if encoder_stage(n) in range(frozen_stages)}
    weights = {n: v for n, v in named.items() if v.trainable and n not in frozen}
    for outer in model.layers:
        stage = encoder_stage(outer.name)
        kept = {"all": True, "encoder": stage is not None, "none": False}[recipe.frozen_norm]
        for layer in getattr(outer, "layers", [outer]):
            if isinstance(layer, keras.layers.BatchNormalization):
                layer.trainable = not kept and stage not in range(frozen_stages)
    with tf.GradientTape() as tape:
        tape.watch([weight.value for weight in weights.values()])
        loss = 0
        for rgb, masks in zip(np.split(RGB, lanes), np.split(MASKS, lanes), strict=True):
            outputs = {"logits": model(np.float32(rgb), training=True)}
            loss += (LOSSES["iou"](outputs, masks) + sum(model.losses)) / lanes
    gradients = tape.gradient(loss, {name: weight.value for name, weight in weights.items()})
    for name, weight in weights.items():
        if "/kernel" in name:
            gradients[name] += recipe.weight_decay * weight.value
        rate = RATE * (1 if encoder_stage(name) is None else recipe.encoder_rate_scale)
        if recipe.optimizer == "adam":
            optimizer = keras.optimizers.Adam(rate, beta_2=recipe.beta2, epsilon=1e-8)
        else:
            optimizer = keras.optimizers.RMSprop(rate, rho=0.9, momentum=0.9, epsilon=1.0)
            optimizer.build([weight])
            optimizer._velocities[0].assign(np.ones(weight.shape))
        optimizer.apply([gradients[name]], [weight])
    return float(loss), {name: gradient.numpy() for name, gradient in gradients.items()}


@pytest.mark.parametrize("optimizer", ["adam", "rmsprop"])
@pytest.mark.parametrize(
    ("body", "frozen_stages", "frozen_norm", "lanes"),
    [
        (our_blocks, 0, "none", 1),
        (our_blocks, 2, "none", 2),
        (our_blocks, 1, "encoder", 1),
        (our_blocks, 0, "all", 2),
        (other_layers, 0, "none", 1),
        (other_layers, 0, "all", 2),
    ],
)
def test_a_step_is_plain_keras_step(optimizer, body, frozen_stages, frozen_norm, lanes):
    recipe = replace(RECIPE, optimizer=optimizer, frozen_norm=frozen_norm, weight_decay=1e-3)
    model = disturbed(network(body))
    ours = learner(model, recipe, lanes)
    loss, state = step(ours, frozen_stages), ours.state()
    wanted_loss, gradients = keras_step(model, recipe, frozen_stages, lanes)
    assert loss == pytest.approx(wanted_loss, rel=1e-5)
    for name, wanted in values(model).items():
        sure = np.ones(wanted.shape, bool)
        if name in gradients and optimizer == "adam":
            got = state[f"{name}/slot0"] / 0.1
            np.testing.assert_allclose(got, gradients[name], rtol=1e-2, atol=1e-5, err_msg=name)
            sure = np.abs(gradients[name]) > 1e-5  # Adam magnifies rounding errors around zero.
        np.testing.assert_allclose(state[name][sure], wanted[sure], atol=1e-5, err_msg=name)
    assert all(layer.trainable for layer in ours.model.layers)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_every_weight_of_any_layer_learns_and_validation_is_keras_own(precision):
    model = disturbed(network(other_layers))
    ours = learner(model, RECIPE, 2, precision)
    step(ours, 0)
    before, after = values(model), values(ours.model)
    still = [name for name in before if np.array_equal(before[name], after[name])]
    assert still and all("/moving_" in name for name in still)
    assert len(before) == len(model.variables)
    wanted = ours.model(np.float32(RGB), training=False)
    tolerance = 1e-5 if precision == "float32" else 0.05
    np.testing.assert_allclose(ours.predict([RGB])["logits"], wanted, atol=tolerance)


def test_dropout_is_on_in_training_only():
    model = network(other_layers)
    fast, rgb = faster(model, "float32"), np.float32(RGB)
    with Freezing(0, "all").statistics_kept(model):
        assert np.abs(fast(rgb, training=True) - fast(rgb, training=True)).max() > 1e-3
    np.testing.assert_array_equal(fast(rgb), fast(rgb))


def test_our_blocks_are_all_swapped_and_share_their_variables():
    model = network(our_blocks)
    fast = faster(model, "float32")
    assert all(isinstance(layer, FusedConvolution) for layer in fast.layers if layer.weights)
    assert {id(weight) for weight in fast.weights} == {id(weight) for weight in model.weights}


def test_a_layer_that_its_author_froze_stays_frozen():
    model = network(our_blocks)
    for name in ("decoder_pw", "decoder_pw_bn"):
        model.get_layer(name).trainable = False
    ours = learner(model, replace(RECIPE, frozen_norm="none"))
    step(ours, 0)
    for name, before in values(model).items():
        assert np.array_equal(before, ours.state()[name]) == name.startswith("decoder_pw"), name


@pytest.mark.parametrize("resumed", [False, True])
def test_a_stage_that_is_unfrozen_late_gets_adams_bias_correction(resumed):
    recipe = replace(RECIPE, frozen_stages=("1", "0"), epochs=20)
    ours, name = learner(network(our_blocks), recipe), "encoder_0_0_stem/kernel"
    learn = ours.stepper(1)
    for _ in range(10):
        learn(((RGB,), MASKS), tf.constant(RATE))
    before = ours.state()
    if resumed:
        ours = learner(ours.model, recipe)
        ours.restore(before, Schedule(recipe, 4))
    step(ours, 0)
    # A first step of Adam moves every weight by the rate; uncorrected, it would be half that here.
    assert np.median(np.abs(ours.state()[name] - before[name])) == pytest.approx(RATE / 2, rel=0.01)


def with_depth(rgb, depth):
    x = keras.layers.Add()([blocks.conv(rgb, 4, "colour"), blocks.conv(depth, 4, "relief")])
    return [keras.layers.Conv2D(2, 1, name="classifier")(x)]


def test_a_record_can_have_a_second_input_more_channels_and_its_own_loss():
    record = zoo.Model(
        "two", "", f"{__name__}:with_depth", "stretch", "", {"image": 3, "depth": 5}, {"logits": 2}
    )
    model = networks.build(record, (32, 32))
    ours = learner(model, RECIPE, 2, loss=lambda y, true: tf.reduce_mean((y["logits"] - true) ** 2))
    depth = RANDOM.random((4, 32, 32, 5), np.float32)
    assert step(ours, 0, (RGB, depth), depth[..., :2]) > step(ours, 0, (RGB, depth), depth[..., :2])
    assert not np.array_equal(ours.state()["relief/kernel"], values(model)["relief/kernel"])


def test_the_gate_learns_to_close_on_empty_scenes_and_takes_their_iou_off_the_map():
    outputs = {"logits": tf.fill((2, 8, 8, 1), -4.0), "presence": tf.zeros((2, 1, 1, 1))}
    masks = tf.stack([tf.zeros((8, 8, 1)), tf.fill((8, 8, 1), 255.0)])
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(outputs)
        losses = [LOSSES[kind](outputs, masks) for kind in ("iou", "cross_entropy")]
    both, plain = (tape.gradient(loss, outputs) for loss in losses)
    assert both["presence"][0] > 0 > both["presence"][1]
    np.testing.assert_array_equal(both["logits"][0], plain["logits"][0])
    assert np.all(both["logits"][1] < plain["logits"][1])


@pytest.mark.parametrize(
    ("kernel", "stride", "dilation"),
    [(3, 1, 1), (3, 2, 1), (5, 1, 1), (5, 2, 1), (3, 1, 2), (3, 1, 7)],
)
def test_the_fast_depthwise_gradients_are_keras_own(kernel, stride, dilation):
    padding = "valid" if stride == 2 else "same"
    layer = keras.layers.DepthwiseConv2D(
        kernel, stride, padding, dilation_rate=dilation, activation="hard_silu"
    )
    x = tf.random.stateless_normal((2, 12, 10, 8), (0, 0)) * 6
    layer.build(x.shape)
    weights = tf.constant(layer.kernel.numpy())
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([x, weights])
        slow = tf.reduce_sum(layer(x) ** 2)
        fast = tf.reduce_sum(convolve(x, layer, weights, None, layer.activation) ** 2)
    for got, wanted in zip(
        tape.gradient(fast, [x, weights]), tape.gradient(slow, [x, layer.kernel]), strict=True
    ):
        np.testing.assert_allclose(got, wanted, rtol=1e-3, atol=1e-2)


def two_devices_step_as_two_lanes_do():
    halves = [tf.config.LogicalDeviceConfiguration()] * 2
    tf.config.set_logical_device_configuration(tf.config.list_physical_devices("CPU")[0], halves)
    strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    recipe = replace(RECIPE, optimizer="rmsprop", frozen_norm="encoder", weight_decay=0.1)
    model = network(our_blocks)
    lanes = learner(model, recipe, 2)
    devices = Learner(model, recipe, Hardware(strategy, "float32", 1), LOSSES["iou"])
    rgb, masks = (
        strategy.experimental_distribute_values_from_function(
            lambda place, whole=whole: tf.split(whole, 2)[place.replica_id_in_sync_group]
        )
        for whole in (RGB, MASKS)
    )
    assert step(devices, 1, (rgb,), masks) == pytest.approx(step(lanes, 1), rel=1e-5)
    for name, value in devices.state().items():
        if "/moving_" not in name:
            np.testing.assert_allclose(value, lanes.state()[name], atol=1e-5, err_msg=name)
    first, second = devices.model.get_layer("decoder_pw_bn").moving_mean.value.values
    assert first.numpy().any() and (first.numpy() == second.numpy()).all()


def test_two_devices_step_as_two_lanes_do():
    script = "import test_learner; test_learner.two_devices_step_as_two_lanes_do()"
    folders = os.pathsep.join(str(ROOT / "tests" / name) for name in ("", "support", "training"))
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": folders}, check=True
    )
