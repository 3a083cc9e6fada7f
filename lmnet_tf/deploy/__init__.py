"""Conversion to TFLite, and checks of the result."""
