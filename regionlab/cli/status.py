"""How a run ends: each kind of failure has one line and an exit status of its own."""

import os
import sys
import traceback
from enum import IntEnum
from pathlib import Path

from regionlab.cli.console import discard, note
from regionlab.support.errors import DiskFullError, RegionlabError
from regionlab.support.files import NO_ROOM


class Status(IntEnum):
    """Commands themselves end with 0, or with 1 when the answer is no.

    70, 71 and 74 follow BSD's sysexits.h. 130 and 141 are what shells give for the two signals.
    """

    BAD_INPUT = 2
    INTERNAL_ERROR = 70
    OUT_OF_MEMORY = 71
    OUTPUT_FAILED = 74
    INTERRUPTED = 130
    CLOSED_PIPE = 141


def explain(failure: BaseException) -> Status:
    """Print the failure's one line, and return its status."""
    status, message = _diagnosis(failure)
    if os.environ.get("REGIONLAB_TRACEBACK"):
        traceback.print_exception(failure)
    note(message)
    try:
        sys.stdout.flush()
    except OSError:
        discard(sys.stdout)
    return status


def _diagnosis(failure: BaseException) -> tuple[Status, str]:
    match failure:
        case KeyboardInterrupt():
            return Status.INTERRUPTED, "Stopped."
        case DiskFullError():
            return Status.OUTPUT_FAILED, f"error: {failure}"
        case RegionlabError():
            return Status.BAD_INPUT, f"error: {failure}"
        case BrokenPipeError():
            return Status.CLOSED_PIPE, "stopped: the output's reader closed the pipe."
        case OSError() if failure.errno in NO_ROOM:
            cause = f"the output cannot be written ({failure.strerror})"
            return Status.OUTPUT_FAILED, f"error: {cause}. Make room, or write elsewhere."
        case OSError() if failure.filename is not None:
            cause = f"{failure.filename}: cannot be used ({failure.strerror})"
            return Status.BAD_INPUT, f"error: {cause}. Check the path."
        case MemoryError():
            return Status.OUT_OF_MEMORY, "error: out of memory. Free some, or try a smaller job."
    frame = traceback.extract_tb(failure.__traceback__)[-1]
    what = " ".join(f"{type(failure).__name__}: {failure}".split())[:300]
    return Status.INTERNAL_ERROR, (
        f"internal error: {what} (at {Path(frame.filename).name}:{frame.lineno}). This is a fault "
        "in regionlab. Please report it, with what REGIONLAB_TRACEBACK=1 prints."
    )
