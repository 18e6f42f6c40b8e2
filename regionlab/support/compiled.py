"""Hot loops run as the plain Python that they are, until compiling them with numba will pay.

A `kernel` is called from Python, and a `subroutine` from kernels. All kernels share one account of
the time that they have run uncompiled. Once that, with what a caller says to `expect`, passes what
it costs to load their compiled code, they all switch for the rest of the process. So a small job
never imports numba, and a large one loses little.

A loop must give the same bits either way. So it may not use fastmath, and its whole numbers must
stay within 64 bits. Where it may divide by 0, one side must be a NumPy number, as an array's
entries are: Python's own would raise.
"""

import inspect
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

# Importing numba and loading kernels from its cache.
LOADING_SECONDS = 0.2
# Compiling takes several times this, but only once after installing, and all later jobs gain.
COMPILING_SECONDS = 1.5
# One pass through a short inner loop, uncompiled.
SECONDS_PER_STEP = 3e-7

# Without these, numba builds entry points that nothing calls.
_NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# Each subroutine's options for numba, and those that numba has been told of.
_subroutines: dict[Callable[..., Any], dict[str, Any]] = {}
_registered: set[Callable[..., Any]] = set()
_loading = threading.Lock()


def subroutine(function: Callable[..., Any], **options: Any) -> Any:
    """Let kernels call this. It stays a plain function, which Python can call too."""
    _subroutines[function] = {"error_model": "numpy", **_NO_WRAPPERS, **options}
    return function


def inlined_subroutine(function: Callable[..., Any]) -> Any:
    """For a step with one caller, or whose arguments take longer to pass than it takes to run."""
    return subroutine(function, forceinline=True, pipeline_class=_speed_compiler)


def _speed_compiler(*arguments: Any) -> Any:
    from regionlab.support.lowering import SpeedCompiler  # It loads numba.

    return SpeedCompiler(*arguments)


def size_compiler(*arguments: Any) -> Any:
    """The `pipeline_class` for code whose inner loops are short."""
    from regionlab.support.lowering import SizeCompiler

    return SizeCompiler(*arguments)


def bit_count(word: Any) -> int:
    """How many of 64 bits are set. In a kernel it is one instruction."""
    return (int(word) & (2**64 - 1)).bit_count()


class _Account:
    """The kernels' uncompiled time. Threads may lose each other's entries, which does no harm."""

    spent = 0.0
    is_compiling = False


class Kernel:
    """A loop that Python calls. Once compiled it is cached on disk, and lets other threads run."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self._function, self._options = function, options

    def __call__(self, *arguments: Any) -> Any:
        self.expect(0)
        if _Account.is_compiling:
            return self.compiled(*arguments)
        started = time.thread_time()
        try:
            return self.uncompiled(*arguments)
        finally:
            _Account.spent += time.thread_time() - started

    def expect(self, steps: float) -> None:
        """Say that calls to come will pass through inner loops at least about this often."""
        seconds = _Account.spent + steps * SECONDS_PER_STEP
        if not _Account.is_compiling and seconds > LOADING_SECONDS:
            _Account.is_compiling = seconds > COMPILING_SECONDS or self._is_cached

    def uncompiled(self, *arguments: Any) -> Any:
        with np.errstate(all="ignore"):  # Compiled code warns of nothing either.
            return self._function(*arguments)

    @cached_property
    def compiled(self) -> Callable[..., Any]:
        """For a caller whose work is always large. It makes no other kernel switch."""
        with _loading:
            import numba

            if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
                return self.uncompiled
            _register_subroutines()
            self._function.__qualname__ = self._name_in_cache
            options: dict[str, Any] = {"nogil": True, "error_model": "numpy", **self._options}
            dispatcher = numba.njit(**options)(self._function)
            # With a read-only install and a read-only home there is no cache: each run compiles.
            with suppress(RuntimeError):
                dispatcher._cache = _disk_cache(self._function)
            return dispatcher

    @cached_property
    def _name_in_cache(self) -> str:
        """numba notices edits to the kernel's own file only, so the name has a digest of more."""
        import hashlib

        digest = hashlib.sha256(b"".join(_sources(self._function, set()))).hexdigest()
        return f"{self._function.__name__}_{digest[:16]}"

    @cached_property
    def _is_cached(self) -> bool:
        beside_source = Path(inspect.getfile(self._function)).with_name("__pycache__")
        if chosen := os.environ.get("NUMBA_CACHE_DIR"):
            return any(Path(chosen).glob(f"*/*{self._name_in_cache}*"))
        # Of a read-only install, numba keeps the cache in a place of its own. Assume that it has.
        is_read_only = not os.access(beside_source.parent, os.W_OK)
        return is_read_only or any(beside_source.glob(f"*{self._name_in_cache}*"))


kernel = Kernel
# A kernel that allocates nothing, so that it and its subroutines need not count references to
# arrays. Counting can cost more than the arithmetic of a short loop.
lean_kernel = partial(Kernel, _nrt=False, no_cfunc_wrapper=True)


def _sources(function: Callable[..., Any], seen: set[Any]) -> Iterator[bytes]:
    """All that goes into a function's compiled code: its file, the constants and the records that
    it names, and the same of its subroutines."""
    yield function.__name__.encode() + Path(inspect.getfile(function)).read_bytes()
    named = [function.__globals__.get(name) for name in function.__code__.co_names]
    for value in (*named, *(cell.cell_contents for cell in function.__closure__ or ())):
        if inspect.isfunction(value) and value not in seen:
            seen.add(value)
            yield from _sources(value, seen)
        elif inspect.isfunction(value):
            yield value.__name__.encode()
        elif isinstance(value, int | float | np.number) or hasattr(value, "_fields"):
            yield repr(getattr(value, "_fields", value)).encode()


def _register_subroutines() -> None:
    from numba import extending, types

    if bit_count not in _registered:

        def instruction(typing_context: Any, word: Any) -> Any:
            return types.int64(word), lambda _, builder, __, values: builder.ctpop(values[0])

        ctpop: Any = extending.intrinsic(instruction)
        options: Any = {"forceinline": True, **_NO_WRAPPERS}
        extending.overload(bit_count, jit_options=options)(lambda word: lambda word: ctpop(word))
    for function in _subroutines.keys() - _registered:
        extending.register_jitable(**_subroutines[function])(function)
    _registered.update([bit_count, *_subroutines])


def _disk_cache(function: Callable[..., Any]) -> Any:
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class DiskCache(FunctionCache):
        """numba's own cache, except that it loads sooner, and that no state of it stops a job."""

        def load_overload(self, signature: Any, context: Any) -> Any:
            # numba would first prepare to compile, which imports SciPy and takes longer than all
            # the rest. Code that is compiled already needs only the runtime.
            try:
                rtsys.initialize(context)
                return self._load_overload(signature, context)
            except Exception:  # A damaged file can raise anything.
                with suppress(OSError):
                    self.flush()
                return None

        def _index_key(self, signature: Any, codegen: Any) -> Any:
            # numba would add a pickle of the closure, which differs once Python has cached its
            # bytecode, so the second run would compile again. The kernel's name covers it.
            return signature, codegen.magic_tuple()

        def save_overload(self, signature: Any, result: Any) -> None:
            with suppress(OSError):
                super().save_overload(signature, result)

    return DiskCache(function)
