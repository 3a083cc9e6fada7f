"""The error that commands print as one line, without a traceback."""

from collections.abc import Sequence


class LMNetError(ValueError):
    """Something the user can put right. The message names the cause and the remedy."""


def refuse(problems: Sequence[str]) -> None:
    """Raises one report of all the problems, if there are any."""
    if len(problems) == 1:
        raise LMNetError(problems[0])
    if problems:
        raise LMNetError("\n  ".join([f"{len(problems)} problems; mend or remove:", *problems]))
