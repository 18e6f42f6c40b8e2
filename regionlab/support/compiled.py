"""How hot loops are compiled. A `kernel` is called from Python, cached on disk, and lets other
threads run. A `subroutine` is called from kernels only, and compiles faster for it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit

# numba accepts these options, but its type stubs lack them.
_WITHOUT_WRAPPERS: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
subroutine = njit(error_model="numpy", **_WITHOUT_WRAPPERS)
# For a short step with a large argument, which takes longer to pass than the step to run.
inlined_subroutine = njit(error_model="numpy", forceinline=True, **_WITHOUT_WRAPPERS)
# For a step with one caller and subroutines of its own. It is compiled as part of its caller,
# since numba optimizes those subroutines again at each level of calls.
merged_subroutine = njit(inline="always", **_WITHOUT_WRAPPERS)
# Free to reorder its sums, so that their loops are vectorized.
summing_subroutine = njit(fastmath={"reassoc"}, **_WITHOUT_WRAPPERS)


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    compiled = njit(nogil=True, error_model="numpy", **options)(function)
    # With a read-only install and a read-only home there is no cache, and each run compiles.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def lean_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing, so that it and its subroutines need not count references
    to arrays. Counting can cost more than the arithmetic of a short loop."""
    return kernel(function, _nrt=False, no_cfunc_wrapper=True)
