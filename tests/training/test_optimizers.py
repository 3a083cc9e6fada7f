import keras
import numpy as np
import pytest
import tensorflow as tf

from lmnet_tf.training.optimizers import make_optimizer, orthogonalised
from lmnet_tf.training.recipe import Recipe


@pytest.mark.parametrize("shape", [(16, 96), (144, 24)])
def test_orthogonalising_keeps_the_directions_and_levels_their_sizes(shape):
    matrix = np.float32(np.random.default_rng(0).normal(size=shape) * np.linspace(1, 9, shape[1]))
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    sizes = left.T @ orthogonalised(tf.constant(matrix)).numpy() @ right.T
    assert np.abs(sizes - np.eye(min(shape))).max() < 0.35
    assert np.abs(sizes - np.diag(np.diag(sizes))).max() < 1e-3
    assert not orthogonalised(tf.zeros(shape)).numpy().any()


def test_muon_steps_wide_kernels_as_keras_does_matrices_and_the_rest_as_adam():
    shapes, random = [(3, 3, 16, 32), (3, 3, 32, 1), (32,)], np.random.default_rng(0)
    ours = [keras.Variable(np.zeros(shape, "f4")) for shape in shapes]
    theirs = [keras.Variable(np.zeros(shape, "f4")) for shape in ((144, 32), *shapes[1:])]
    muon = make_optimizer(Recipe(datasets=("duts",), optimizer="muon"), ours)
    matrices = keras.optimizers.Muon(weight_decay=0)
    adam = keras.optimizers.Adam(beta_2=0.99, epsilon=1e-8)
    for _ in range(3):
        gradients = [tf.constant(random.normal(size=shape), "float32") for shape in shapes]
        muon.apply(gradients)
        matrices.apply([tf.reshape(gradients[0], (144, 32))], theirs[:1])
        adam.apply(gradients[1:], theirs[1:])
    for got, wanted in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(got.numpy().ravel(), wanted.numpy().ravel(), atol=2e-6)
