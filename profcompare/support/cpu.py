"""What this process may use of the machine."""

import os


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # a batch system or a container can grant only some
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
