"""Which library may use the processor's cores."""

import os

from threadpoolctl import threadpool_limits


def leave_cores_to_torch() -> None:
    """Hold NumPy and SciPy, which must be loaded already, to one thread, unless the user chose a number.

    Each library has threads that spin while idle. Used in turn, they starve each other, and a search takes
    twice as long as on one thread.
    """
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        threadpool_limits(1, "blas")
