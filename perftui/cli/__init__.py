"""The command line. Each command is a module here, imported only when it is used."""

import contextlib
import os
import signal
import sys
from collections.abc import Sequence

from perftui.cli.arguments import parse
from perftui.errors import PerftuiError, describe
from perftui.framing.sanitise import one_line


def main(argv: Sequence[str] | None = None) -> int:
    """The one place where errors become a line on stderr and an exit code."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError):
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        command, args = parse(sys.argv[1:] if argv is None else argv)
        status: int = command.execute(args)
        if sys.stdout:
            sys.stdout.flush()
        return status
    except PerftuiError as error:
        return _fail(str(error), error.exit_code)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except MemoryError:
        return _fail("out of memory", 2)
    except OSError as error:
        # Python would try the unwritten output again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            return 128 + signal.SIGPIPE
        return _fail(f"{error.filename or 'cannot write the output'}: {describe(error)}", 2)


def _fail(message: str, status: int) -> int:
    with contextlib.suppress(OSError):
        print(f"perftui: {one_line(message)}", file=sys.stderr)
    return status
