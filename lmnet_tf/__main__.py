"""usage: lmnet predict|train|evaluate|export|benchmark|simulate [--help]"""

import sys
from importlib import import_module

_COMMANDS = ("predict", "train", "evaluate", "export", "benchmark", "simulate")


def main() -> None:
    command = sys.argv.pop(1) if len(sys.argv) > 1 else ""
    if command in _COMMANDS:
        import_module(f"lmnet_tf.{command}").main()
    elif command in ("-h", "--help"):
        print(__doc__)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
