"""Usage: segment_with_mediapipe.py MODEL OUT PICTURE... Writes each picture's confidence mask."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

sys.modules["tensorflow"] = None  # MediaPipe would import it, only to generate its docs.
import mediapipe as mp  # noqa: E402

model, out, *pictures = sys.argv[1:]
with mp.tasks.vision.ImageSegmenter.create_from_model_path(model) as segmenter:
    for path in map(Path, pictures):
        image = mp.Image(mp.ImageFormat.SRGB, np.array(Image.open(path).convert("RGB")))
        confidence = segmenter.segment(image).confidence_masks[0].numpy_view().squeeze()
        Image.fromarray(np.uint8(np.rint(confidence * 255))).save(Path(out, f"{path.stem}.png"))
