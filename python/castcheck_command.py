"""The `castcheck` command. It is outside the package so that it starts without importing NumPy."""

import os
import signal
import sys


def main() -> None:
    os.environ["CASTCHECK_OWN_PYTHON"] = sys.executable
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, which is inherited.
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "castcheck/bin/castcheck"), sys.argv)
