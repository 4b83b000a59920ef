"""How many CPUs this process may really use."""

import loky


def usable_cpus() -> int:
    """Honours CPU affinity and a container's quota, which `os.cpu_count` does not."""
    return int(loky.cpu_count())
