"""A ceiling on the whole process's memory, on Linux.

DuckDB's limit covers joins, sorts and groups, but not single values: `repeat('x', 1e9)` over a few
rows would have the system kill the server. Under this ceiling the allocation fails instead.
"""

import sys
from pathlib import Path

_MODELS_AND_RESULTS_BYTES = 1_000_000_000


def hold_ceiling(memory_limit: int) -> None:
    """Allow what is mapped now plus what is left to use. To be called again and again.

    The system can only limit mapped memory, of which allocators keep far more than they use.
    """
    if sys.platform != "linux":
        return
    import resource

    # Two builds are open while readers finish on the older one.
    ceiling = 2 * memory_limit + _MODELS_AND_RESULTS_BYTES
    _, resident, shared, _, _, mapped, _ = (
        int(pages) * resource.getpagesize()
        for pages in Path("/proc/self/statm").read_text().split()
    )
    allowed = mapped + max(ceiling - (resident - shared), 0)
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    soft = allowed if hard == resource.RLIM_INFINITY else min(allowed, hard)
    resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
