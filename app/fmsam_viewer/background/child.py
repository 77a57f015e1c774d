"""The far end of a `Worker`: runs pickled calls from its parent until the pipe closes."""

import os
import pickle
import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from typing import Any, BinaryIO

from fmsam.errors import FmsamError

_parent: BinaryIO


def send(pipe: Any, message: object) -> None:
    # With this protocol arrays go straight between memory and the pipe, with no copy made
    # under the interpreter's lock. That is why an hour-long clip does not stall the window.
    pickle.dump(message, pipe, protocol=5)
    pipe.flush()


def report_progress(share: float) -> None:
    """Tell the parent how much of the current call is done, from 0 to 1."""
    send(_parent, ("progress", share))


def serve(preload: str) -> None:
    global _parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle.
    _parent = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A stray print must not enter the pipe.
    if preload:
        with suppress(Exception):  # The call that needs it will fail, and say why.
            import_module(preload)
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            send(_parent, _outcome(*pickle.load(sys.stdin.buffer)))
    os._exit(0)


def _outcome(function: Any, arguments: tuple) -> tuple[str, object]:
    try:
        return "done", function(*arguments)
    except (FmsamError, OSError) as error:
        return "failed", str(error)
    except Exception as error:
        traceback.print_exc()
        return "failed", f"{type(error).__name__}: {error}"
