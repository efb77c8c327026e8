"""The cores that this process may run on."""

import os
import sys


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def a_core_is_idle() -> bool:
    """At this instant. Only Linux says how many threads are running."""
    if sys.platform != "linux":
        return False
    with open("/proc/loadavg", "rb", buffering=0) as load:
        running = int(load.read(64).split()[3].partition(b"/")[0])
    return 0 < running < usable_cores()
