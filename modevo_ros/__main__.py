"""`python -m modevo_ros` is the `modevo` command."""

import sys

from modevo_ros.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
