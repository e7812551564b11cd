"""The tasks' bodies and sensors in PyBullet: a second opinion that shares no dynamics with the search."""

import importlib.util
import os
import tempfile

from modevo_ros.errors import HOW_TO_GET_PYBULLET, ModevoError

_ERROR_OUTPUT = 2  # the file descriptor


def _import_pybullet_quietly() -> None:
    """Import PyBullet without the line that its C code prints on loading. Any other error output is passed on."""
    try:
        original = os.dup(_ERROR_OUTPUT)
    except OSError:  # the process has no error output
        return
    with os.fdopen(original, "wb") as errors, tempfile.TemporaryFile() as caught:
        os.dup2(caught.fileno(), _ERROR_OUTPUT)
        try:
            importlib.import_module("pybullet")
        finally:
            os.dup2(original, _ERROR_OUTPUT)
            caught.seek(0)
            errors.writelines(line for line in caught if not line.startswith(b"pybullet build time"))


if importlib.util.find_spec("pybullet") is None:
    raise ModevoError(f"This needs PyBullet, which is not installed. {HOW_TO_GET_PYBULLET}")
_import_pybullet_quietly()
