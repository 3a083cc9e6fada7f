import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lmnet_tf.media.png import encode_png


@given(
    st.sampled_from([(1, 1), (7, 3), (300, 701), (2, 200_000)]),
    st.sampled_from([(), (3,), (4,)]),
    st.sampled_from([np.uint8, np.uint16]),
    st.booleans(),
)
def test_libpng_reads_back_every_pixel(size, channels, kind, flipped):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(kind).max, (*size, *channels), kind)
    pixels = pixels[:, ::-1] if flipped else pixels
    read = cv2.imdecode(np.frombuffer(encode_png(pixels), np.uint8), cv2.IMREAD_UNCHANGED)
    read = read[..., [2, 1, 0, 3][: channels[0]]] if channels else read
    assert read.dtype == kind and np.array_equal(read, pixels)
