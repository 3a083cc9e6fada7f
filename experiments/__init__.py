"""Scripts that measure the figures in docs/. They are not a part of the installed package."""
