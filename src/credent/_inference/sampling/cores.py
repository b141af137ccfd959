"""How many cores a fit takes when others run beside it, as in cross-validation."""

import os

from joblib.parallel import get_active_backend


def available_jobs(n_jobs: int | None) -> int | None:
    """Inside one of joblib's workers, a negative `n_jobs` counts back from that worker's share.

    joblib tells a process its share through OMP_NUM_THREADS. A thread has none, and uses one core.
    """
    backend, _ = get_active_backend()
    if n_jobs is None or n_jobs > 0 or not backend.nesting_level:
        return n_jobs
    share = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return max(1, int(share or 1) + 1 + n_jobs)
