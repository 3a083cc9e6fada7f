"""What the commands share: flag parsing, common flags, and errors as one line."""

import io
import math
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from absl import flags

from lmnet_tf.errors import LMNetError
from lmnet_tf.zoo import BUNDLED, DEFAULT_MODEL

if TYPE_CHECKING:
    from lmnet_tf.data.catalog import Store

INTERRUPTED = 130
MODEL_HELP = f"{', '.join(BUNDLED)}, a run, or a .keras or .tflite file. Default: {DEFAULT_MODEL}."


def define_model(values: flags.FlagValues) -> None:
    flags.DEFINE_string("model", "", MODEL_HELP, flag_values=values)


def define_threads(values: flags.FlagValues, limit: str = ", up to 4") -> None:
    meaning = f"Processor threads. Default: one for each core that the process may use{limit}."
    flags.DEFINE_integer("threads", None, meaning, lower_bound=1, flag_values=values)


def define_store(values: flags.FlagValues) -> None:
    meaning = "Folder with archives or unpacked copies of the public sets; only read."
    flags.DEFINE_string("data_dir", "datasets", meaning, flag_values=values)
    meaning = "Folder for downloads and prepared data."
    flags.DEFINE_string("cache_dir", "datasets", meaning, flag_values=values)


def store(values: flags.FlagValues) -> "Store":
    """What the flags of `define_store` say."""
    from lmnet_tf.data.catalog import Store

    return Store(Path(values.data_dir), Path(values.cache_dir))


def parse_size(text: str, flag: str) -> tuple[int, int]:
    """Reads HEIGHTxWIDTH, or one number for a square."""
    found = re.fullmatch(r"([1-9]\d{0,4})(?:x([1-9]\d{0,4}))?", text.strip().lower())
    if not found:
        raise LMNetError(f"--{flag} takes HEIGHTxWIDTH, such as 192x320; got {text!r}")
    return int(found[1]), int(found[2] or found[1])


def stop_on_signals() -> None:
    """Makes SIGTERM and SIGHUP end a command as Ctrl-C does. A second one is ignored."""
    numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]

    def stop(*_: object) -> NoReturn:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in numbers:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, stop)


def _help(usage: str, values: flags.FlagValues) -> str:
    lines = [usage.strip(), ""]
    for name in values:
        flag = values[name]
        if flag.name == name:
            default = "" if flag.default in (None, "", []) else f" Default: {flag.default_as_str}."
            lines += [f"  --{name}", flags.text_wrap(flag.help + default, 100, " " * 6)]
    return "\n".join(lines)


def run(
    command: Callable[[list[str]], None],
    values: flags.FlagValues,
    usage: str | None,
    inputs: bool = False,
) -> NoReturn:
    """Parses the command line, calls `command` with its arguments, and exits."""
    if {"-h", "--help"} & set(sys.argv[1:]):
        print(_help(usage or "", values))
        sys.exit(0)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its pool only slows the start.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # File names need not be UTF-8.
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    warnings.filterwarnings("ignore", module="PIL")
    warnings.filterwarnings("ignore", "ai-edge-litert support for Python")
    try:
        arguments = values(sys.argv)[1:]
        if arguments and not inputs:
            raise LMNetError(f"unexpected argument {arguments[0]!r}; see --help")
        for name in values:
            if isinstance(value := values[name].value, float) and math.isnan(value):
                raise LMNetError(f"--{name} must be a number; got nan")
        command(arguments)
    except flags.Error as error:
        sys.exit(f"error: {error}; see --help")
    except (LMNetError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    sys.exit(0)
