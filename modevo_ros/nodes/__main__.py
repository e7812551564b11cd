"""`python -m modevo_ros.nodes EXECUTABLE --ros-args ...` starts one node."""

import sys

from modevo_ros.nodes.process import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
