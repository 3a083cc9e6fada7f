"""The error that commands print as one line, without a traceback."""


class LMNetError(ValueError):
    """Something the user can put right. The message names the cause and the remedy."""
