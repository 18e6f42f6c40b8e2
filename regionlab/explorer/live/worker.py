"""A process that answers one question at a time, and is replaced if its question is abandoned.

Compiled solvers cannot be interrupted from a thread, but a process can always be ended.
"""

import asyncio
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from regionlab.explorer.document import as_json

PROGRAM = (sys.executable, "-P", "-m", "regionlab.explorer.live.answering")
# In bytes. The longest reply is a whole offline page.
MAX_REPLY = 1 << 28
STARTING = {"progress": "Starting (the first run after installing compiles for some seconds)"}
BEGUN = {"begun": True}
DIED = {"error": "the computation ended without an answer. The terminal may say why."}


class Worker:
    def __init__(self, opening: dict[str, Any]) -> None:
        """`opening` is the first line that the process reads. It is started when first needed."""
        self._opening = opening
        self._turn = asyncio.Lock()
        self._process: Process | None = None
        self._starting: asyncio.Task[Process] | None = None
        self._is_closed = False

    def start(self) -> asyncio.Task[Process]:
        """The task ends once the process is ready for questions."""
        self._starting = self._starting or asyncio.create_task(self._launch())
        return self._starting

    async def close(self) -> None:
        """End the process for good. Questions that are open or waiting get no answer."""
        self._is_closed, process = True, self._process
        self._stop()
        if process is not None:
            await process.wait()

    def _stop(self) -> None:
        if self._process is not None:
            with suppress(ProcessLookupError):
                self._process.kill()
        self._process = self._starting = None

    async def replies(self, request: Any) -> AsyncIterator[bytes]:
        """Lines of progress, and then the line that holds the answer or the error."""
        async with self._turn:
            if self._is_closed:
                return
            if not (starting := self.start()).done():
                yield _line(STARTING)
            # A start is never abandoned, or a steady drag could keep every worker from starting.
            process = await asyncio.shield(starting)
            assert process.stdin is not None and process.stdout is not None
            reply = b""
            try:
                process.stdin.write(_line(request))
                yield _line(BEGUN)
                while _is_progress(reply := await process.stdout.readline()):
                    yield reply
            finally:
                if not reply or _is_progress(reply):
                    self._stop()
        yield reply or _line(DIED)

    async def _launch(self) -> Process:
        # In a session of its own it does not hear Ctrl-C, which is the server's to handle.
        process = self._process = await asyncio.create_subprocess_exec(
            *PROGRAM, stdin=PIPE, stdout=PIPE, limit=MAX_REPLY, start_new_session=True
        )
        assert process.stdin is not None and process.stdout is not None
        process.stdin.write(_line(self._opening))
        await process.stdout.readline()
        return process


def _line(message: Any) -> bytes:
    return f"{as_json(message)}\n".encode()


def _is_progress(reply: bytes) -> bool:
    return reply.startswith(b'{"progress"')
