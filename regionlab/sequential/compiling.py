"""How the loops over slots are compiled.

A loop is a closure over the steps of one sampling rule, so that they are inlined into it. Each
combination is compiled when it is first used, and is then cached on disk.
"""

import hashlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from numba.extending import register_jitable

from regionlab.support.compiled import lean_kernel

# A step is a plain Python function that a compiled loop may also call. It allocates nothing:
# counting references to its arrays would take most of the time.
step: Callable[[Callable[..., Any]], Any] = register_jitable(
    _nrt=False, error_model="numpy", forceinline=True
)


def compile_loop(loop: Any, steps: Iterable[Callable[..., Any]]) -> Any:
    """numba's cache notices edits to the loop's own file only, and goes by the function's name.
    So the name is given a digest of this package's code and of the steps that were chosen."""
    chosen = " ".join(f"{each.__module__}.{each.__name__}" for each in steps)
    digest = hashlib.sha256(_package_code() + chosen.encode()).hexdigest()
    loop.__qualname__ = f"{loop.__name__}_{digest[:16]}"
    return lean_kernel(loop)


@cache
def _package_code() -> bytes:
    """The files that hold steps."""
    texts = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return b"".join(text for text in texts if b"\n@step\n" in text)
