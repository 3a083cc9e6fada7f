"""Recipes, losses, optimizers and the training run."""
