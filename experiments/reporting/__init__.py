"""Turns experiments/results/ into the tables and pictures of the docs."""
