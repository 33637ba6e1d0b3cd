"""The `risec` command, which shares the package's copy of the compiler."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's handler would wait for the compiler to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main([sys.executable, "-P", "-m", "risec"], sys.argv[1:]))


if __name__ == "__main__":
    main()
