"""`python -m rmle` is the `rmle` command."""

import sys

from rmle.cli import main

if __name__ == "__main__":
    sys.exit(main())
