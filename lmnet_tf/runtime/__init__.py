"""Reading pictures, running a .tflite model, and using its answer. Needs no TensorFlow."""
