"""Find the subcommand, run it, and turn the user's mistakes into short messages.

Each other module here that does not start with `_` is a subcommand. Its docstring's first line is its summary, and
it has `add_arguments(parser)` and `run(arguments) -> int | None`. It imports the core inside `run`, so that help is
instant.
"""

import argparse
import errno
import importlib
import io
import logging
import os
import pkgutil
import signal
import sys
from types import ModuleType

from modevo_ros import __version__, cli
from modevo_ros.errors import ModevoError

_WRITE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)


def _commands() -> dict[str, ModuleType]:
    """Return each subcommand's module by the name that the user types."""
    names = (module.name for module in pkgutil.iter_modules(cli.__path__))
    return {
        name.replace("_", "-"): importlib.import_module(f"{cli.__name__}.{name}")
        for name in names
        if name != "main" and not name.startswith("_")
    }


def _run(words: list[str]) -> int:
    """Parse the command line, run its subcommand, and return the exit status."""
    commands = _commands()
    parser = argparse.ArgumentParser(prog="modevo", description="Evolve small modular neural controllers for robots.")
    parser.add_argument("--version", action="version", version=f"modevo_ros {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module in commands.items():
        summary = str(module.__doc__).splitlines()[0]
        module.add_arguments(subparsers.add_parser(name, help=summary, description=module.__doc__))
    if not words or words[0] not in commands:
        parser.parse_args(words[:1] or ["--help"])  # prints and exits
    arguments = subparsers.choices[words[0]].parse_intermixed_args(words[1:])  # key=value may follow an option
    return commands[words[0]].run(arguments) or 0


class _Notices(logging.Handler):
    """Prints each of the package's notices once, though a sweep or a study may meet its cause many times."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self._seen:
            self._seen.add(record.getMessage())
            from tqdm import tqdm

            tqdm.write(record.getMessage(), file=sys.stderr)  # above any progress bar


def _discard_output() -> None:
    """Let the interpreter's last flush succeed, whatever has become of the standard output."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(argv: list[str] | None = None) -> int:
    """Run the command with these arguments, by default the process's, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows is in a code page that lacks "−" and "≥"
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    previous, notices = signal.signal(signal.SIGTERM, signal.default_int_handler), _Notices()
    logging.getLogger("modevo_ros").addHandler(notices)
    try:
        try:
            return _run(sys.argv[1:] if argv is None else argv)
        finally:
            print(end="", flush=True)  # so that a full disk shows here. It is no error if there is no output at all
    except ModevoError as error:
        print(f"modevo: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        _discard_output()
        return 141
    except OSError as error:
        if error.filename is not None:
            problem = f"{error.filename!s:.200}: cannot be used ({error.strerror}). Check the path."
        elif error.errno in _WRITE_ERRORS:
            problem = f"the output cannot be written ({error.strerror}). Send it elsewhere."
            _discard_output()
        else:
            raise
        print(f"modevo: {problem}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("modevo: interrupted.", file=sys.stderr)
        return 130
    finally:
        logging.getLogger("modevo_ros").removeHandler(notices)
        signal.signal(signal.SIGTERM, previous)
