import importlib.util

import pytest
from ros.harness import Domain

collect_ignore_glob = [] if importlib.util.find_spec("rclpy") else ["test_*.py"]


@pytest.fixture
def domain(tmp_path):
    with Domain(tmp_path) as domain:
        yield domain
