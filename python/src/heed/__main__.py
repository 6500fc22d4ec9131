"""The heed command, which the package carries."""

import os
import subprocess
import sys

from ._child import BINARY


def main() -> None:
    if sys.platform == "win32":  # where exec does not wait
        sys.exit(subprocess.call([BINARY, *sys.argv[1:]]))
    os.execv(BINARY, ["heed", *sys.argv[1:]])


if __name__ == "__main__":
    main()
