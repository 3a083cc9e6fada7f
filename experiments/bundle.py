"""Makes a run's best checkpoint the bundled model of its architecture.

python -m experiments.bundle RUN
"""

import sys

import numpy as np

from lmnet_tf.deploy.exporting import export
from lmnet_tf.models import heads, networks
from lmnet_tf.runtime.model_files import HEAD_SUFFIX, WEIGHTS, keras_path
from lmnet_tf.zoo import record


def main() -> None:
    model = networks.load(keras_path(sys.argv[1]))
    if record(model.name).head_only:
        heads.write_head(model, WEIGHTS / f"{model.name}{HEAD_SUFFIX}")
        return
    for variable in model.trainable_variables:  # So that the wheel compresses them to half.
        if len(variable.shape) > 1:
            variable.assign(variable.numpy().astype(np.float16))
    networks.save(model, WEIGHTS / f"{model.name}.keras")
    export(model, WEIGHTS / f"{model.name}.tflite", "float16", None, [])


if __name__ == "__main__":
    main()
