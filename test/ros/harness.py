"""Start real node processes in a ROS domain of their own, and look at them from a node in the test's process."""

import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from modevo_ros.graphs import LAUNCHER_VARIABLE
from modevo_ros.graphs.runner import node_command

PATIENCE = 180  # seconds: enough for a first compilation on a busy machine
DOMAINS = range(30, 90)

MODEVO = (sys.executable, "-m", "modevo_ros", "launch")
ROS2 = ("ros2", "launch", "modevo_ros")
LAUNCHERS = [MODEVO, ROS2] if shutil.which("ros2") and os.environ.get("MODEVO_TEST_ROS2") else [MODEVO]
with_each_launcher = pytest.mark.parametrize("launcher", LAUNCHERS, ids=["modevo", "ros2"][: len(LAUNCHERS)])


def wait_for(condition, patience=PATIENCE):
    """Give the condition's first true value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {patience} s"
        time.sleep(0.02)
    return value


class Program:
    """A process and all that it starts, with their output."""

    def __init__(self, command, folder):
        descriptor, name = tempfile.mkstemp(".log", dir=folder)
        self._log = Path(name)
        self.process = subprocess.Popen(command, cwd=folder, stdout=descriptor, stderr=descriptor, process_group=0)
        os.close(descriptor)

    @property
    def output(self):
        return self._log.read_text()

    def wait(self, patience=PATIENCE):
        return self.process.wait(patience)

    def succeed(self):
        """Wait for a clean end, and give the output."""
        assert self.wait() == 0, self.output
        assert "Traceback" not in self.output, self.output
        return self.output

    def wait_for_text(self, text):
        wait_for(lambda: text in self.output or self.process.poll() is not None)
        assert text in self.output, self.output

    def members(self):
        """The command line of each living process in its group, by id."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.getpgid(int(entry.name)) == self.process.pid and (line := (entry / "cmdline").read_text()):
                    found[int(entry.name)] = line.split("\0")
        return found

    def node(self, name):
        """The id of the process of the node with this name."""
        return wait_for(lambda: [pid for pid, words in self.members().items() if f"__node:={name}" in words])[0]

    def end(self):
        for number in (signal.SIGTERM, signal.SIGKILL):  # a kill leaves Fast DDS's shared memory behind
            if self.members():
                with contextlib.suppress(ProcessLookupError, AssertionError):
                    os.killpg(self.process.pid, number)
                    wait_for(lambda: not self.members(), 5)
        self.process.wait()


class Domain:
    """Use it with `with`. Until its end, whatever the test starts is in this domain, on localhost only."""

    def __init__(self, folder):
        self.folder = folder
        self._cleanup = contextlib.ExitStack()

    def __enter__(self):
        for number in random.sample(DOMAINS, len(DOMAINS)):
            with contextlib.suppress(Timeout):
                lock = FileLock(Path(tempfile.gettempdir(), f"modevo-test-domain-{os.getuid()}-{number}"), timeout=0)
                self._cleanup.enter_context(lock)
                break
        patch = self._cleanup.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("ROS_DOMAIN_ID", str(number))
        patch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        patch.setenv("ROS_PYTHON_CHECK_FIELDS", "1")
        patch.setenv("ROS_LOG_DIR", str(self.folder / "log"))
        patch.setenv(LAUNCHER_VARIABLE, str(os.getpid()))
        return self

    def __exit__(self, *exception):
        self._cleanup.close()

    def start(self, *command):
        program = Program(command, self.folder)
        self._cleanup.callback(program.end)
        return program

    def launch(self, name, *arguments, launcher=MODEVO):
        return self.start(*launcher, f"{name}.launch.py", "rviz:=false", *arguments)

    def start_node(self, executable, **parameters):
        words = [word for name, value in parameters.items() for word in ("-p", f"{name}:={json.dumps(value)}")]
        return self.start(*node_command(executable), "--ros-args", *words)

    def probe(self):
        """A node in this process, spun by a thread. At most one to a domain."""
        import rclpy
        from rclpy.signals import SignalHandlerOptions

        from modevo_ros.nodes.base import ModevoNode

        rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        node = ModevoNode("probe")
        thread = threading.Thread(target=node.spin, args=(0.02,), daemon=True)
        thread.start()
        for step in (rclpy.shutdown, node.destroy_node, thread.join, node.ending.set):
            self._cleanup.callback(step)
        return node


def listen(node, message_type, topic, qos=1000):
    """A list that grows with the topic's messages."""
    heard = []
    node.create_subscription(message_type, topic, heard.append, qos)
    return heard


def trigger(node, service):
    """Call a `Trigger` service, and give its response."""
    from std_srvs.srv import Trigger

    client = node.create_client(Trigger, service)
    wait_for(client.service_is_ready)
    future = client.call_async(Trigger.Request())
    wait_for(future.done, 20)
    return future.result()
