"""The Keras networks and their ImageNet weights."""
