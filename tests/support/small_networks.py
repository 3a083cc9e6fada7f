"""Networks that train in a moment."""

import keras
from keras import layers

from lmnet_tf.models import blocks
from lmnet_tf.models.layers import PoolToBins, Preprocess, ResizeLike


def network(body, seed=0):
    keras.utils.set_random_seed(seed)
    rgb = keras.Input((None, None, 3), name="image")
    x = body(Preprocess((32, 32), "stretch", name="preprocess")(rgb))
    logits = ResizeLike(name="logits")([blocks.classify(x, "classifier"), rgb])
    return keras.Model(rgb, logits, name="small")


def our_blocks(x):
    x = blocks.conv(x, 8, "encoder_0_0_stem", kernel=3, stride=2, activation="hard_silu")
    x = skip = blocks.bottleneck(x, 16, 8, "encoder_1_0", kernel=5, squeezed=4)
    x = blocks.bottleneck(x, 16, 8, "encoder_2_0", stride=2)
    x = blocks.bottleneck(x, 16, 8, "encoder_2_1", dilation=2)
    return blocks.separable(layers.Concatenate()([ResizeLike()([x, skip]), skip]), 8, "decoder")


def other_layers(x):
    """What a researcher might add."""
    x = layers.Conv2D(8, 3, 2, "same", kernel_regularizer="l2", name="encoder_0_biased")(x)
    x = layers.Activation("relu")(layers.BatchNormalization(name="encoder_0_norm")(x))
    x = layers.Conv2D(8, 3, padding="same", dilation_rate=2, activation="tanh", name="dilated")(x)
    x = layers.Conv2D(8, 3, padding="same", groups=2, activation="tanh", name="grouped")(x)
    x = layers.DepthwiseConv2D(2, 2, "same", depth_multiplier=2, name="multiplied")(x)
    x = layers.Dense(8, activation="gelu")(layers.Dropout(0.3, seed=1)(x))
    x = layers.LayerNormalization()(x)
    x = x + layers.MultiHeadAttention(2, 4, use_bias=False)(x, x)
    shared = layers.Conv2D(8, 1, activation="tanh", name="shared")
    x = shared(shared(x))
    # A convolution whose output has a second reader cannot be folded into its norm.
    twice = layers.Conv2D(8, 1, name="twice_read")(x)
    x = layers.Add()([layers.BatchNormalization()(twice), twice]) * 0.5
    x = layers.Multiply()([x, layers.Dense(8, activation="sigmoid")(PoolToBins(1)(x))])
    inner = keras.Input((None, None, 8))
    return keras.Model(inner, blocks.separable(inner, 8, "inner"), name="nested")(x)
