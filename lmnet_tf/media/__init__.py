"""Files and devices to frames, and back."""
