"""Starting processes that yield to the window when cores are short."""

import os
import subprocess
import sys
from contextlib import suppress
from typing import Any

_NICENESS = 5


def start_behind(command: list[str], creationflags: int = 0, **options: Any) -> subprocess.Popen:
    if sys.platform == "win32":
        flags = creationflags | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        return subprocess.Popen(command, creationflags=flags, **options)
    process = subprocess.Popen(command, **options)
    with suppress(OSError):  # It may have ended already.
        os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + _NICENESS)
    return process
