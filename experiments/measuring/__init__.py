"""Scripts that measure, into experiments/results/."""
