"""The cores that this process may run on."""

import os
import sys
from functools import cache


@cache
def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def a_core_is_idle() -> bool:
    """At this instant. Only Linux says how many threads are running."""
    if sys.platform != "linux":
        return False
    running = int(os.pread(_load_file(), 64, 0).split()[3].partition(b"/")[0])
    return 0 < running < usable_cores()


@cache
def _load_file() -> int:
    """Kept open, since it is read before each pass of the encoder."""
    return os.open("/proc/loadavg", os.O_RDONLY)
