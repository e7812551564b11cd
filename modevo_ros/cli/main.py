"""Find the subcommand, run it, and turn the user's mistakes into short messages.

Each other module here that does not start with `_` is a subcommand. Its docstring's first line is its summary, and
it has `add_arguments(parser)` and `run(arguments) -> int | None`. It imports the core inside `run`, so that help is
instant.
"""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
from types import ModuleType

from modevo_ros import __version__, cli
from modevo_ros.errors import ModevoError


def _commands() -> dict[str, ModuleType]:
    names = (module.name for module in pkgutil.iter_modules(cli.__path__))
    return {
        name.replace("_", "-"): importlib.import_module(f"{cli.__name__}.{name}")
        for name in names
        if name != "main" and not name.startswith("_")
    }


def main(argv: list[str] | None = None) -> int:
    words, commands = sys.argv[1:] if argv is None else argv, _commands()
    parser = argparse.ArgumentParser(prog="modevo", description="Evolve small modular neural controllers for robots.")
    parser.add_argument("--version", action="version", version=f"modevo_ros {__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module in commands.items():
        summary = str(module.__doc__).splitlines()[0]
        module.add_arguments(subparsers.add_parser(name, help=summary, description=module.__doc__))
    if not words or words[0] not in commands:
        parser.parse_args(words[:1] or ["--help"])  # prints and exits
    arguments = subparsers.choices[words[0]].parse_intermixed_args(words[1:])  # key=value may follow an option
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        status = commands[words[0]].run(arguments) or 0
        sys.stdout.flush()
        return status
    except ModevoError as error:
        print(f"modevo: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # so that the last flush cannot fail
        return 141
    except OSError as error:
        if error.filename is None:
            raise
        print(f"modevo: {error.filename!s:.200}: cannot be used ({error.strerror}). Check the path.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("modevo: interrupted.", file=sys.stderr)
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
