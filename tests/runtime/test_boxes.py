import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from lmnet_tf.runtime.boxes import measured


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 3)))
def test_boxes_and_areas_are_those_of_the_cells(ids):
    for number, (box, area) in enumerate(zip(*measured(ids, 5), strict=True)):
        y, x = np.nonzero(ids == number)
        wanted = (
            [x.min(), y.min(), x.max() + 1, y.max() + 1] if len(x) else [0, 0, *ids.shape[::-1]]
        )
        assert box.tolist() == wanted and area == len(x)
