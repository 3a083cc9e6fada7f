"""Picture and mask pairs, the public data sets, and the training pipeline."""
