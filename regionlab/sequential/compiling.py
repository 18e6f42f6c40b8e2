"""How the loops over slots are compiled.

A loop is a closure over the steps of one sampling rule, so that they are inlined into it. Each
combination is compiled when it is first used, and is then cached on disk.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from regionlab.support.compiled import lean_kernel, subroutine

# A step is a plain Python function that a compiled loop may also call. It allocates nothing:
# counting references to its arrays would take most of the time.
step: Callable[[Callable[..., Any]], Any] = partial(subroutine, _nrt=False, forceinline=True)


def compile_loop(loop: Any) -> Any:
    return lean_kernel(loop).compiled
