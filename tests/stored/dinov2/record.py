"""Writes tokens.npy beside this file, from the original. It needs torch and transformers."""

from pathlib import Path

import numpy as np
import torch
from transformers import Dinov2Model

REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"

picture = np.random.RandomState(0).standard_normal((1, 42, 56, 3)).astype(np.float32)
model = Dinov2Model.from_pretrained("facebook/dinov2-small", revision=REVISION)
with torch.no_grad():
    states = model(torch.tensor(picture).permute(0, 3, 1, 2), output_hidden_states=True)
np.save(Path(__file__).with_name("tokens.npy"), [states.hidden_states[k][0] for k in (1, 12)])
