"""How hot loops are compiled. A `kernel` is called from Python, cached on disk, and lets other
threads run. A `subroutine` is called from kernels only, and compiles faster for it."""

from numba import njit

kernel = njit(cache=True, nogil=True, error_model="numpy")
subroutine = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")
