"""The `tensir` command, which comes inside the package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    program = Path(__file__).with_name("bin") / "tensir"
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
