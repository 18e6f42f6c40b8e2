"""The local server. It serves one page and its answers, and no file that a request names."""

import asyncio
import json
import secrets
import socket
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import asdict

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from regionlab.explorer.document import as_json, page_html
from regionlab.explorer.editing import Editor
from regionlab.explorer.scene import Settings
from regionlab.model.document import model_to_json
from regionlab.model.model import Model
from regionlab.support.errors import InputError
from regionlab.support.spelling import option

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 256_000
PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Frame-Options": "DENY"}

PROGRAM = (sys.executable, "-P", "-m", "regionlab.explorer.worker")
# In bytes. The longest reply is a whole offline page.
MAX_REPLY = 1 << 28
STARTING, BEGUN, PROGRESS = b'{"progress": "Starting"}\n', b'{"begun": true}\n', b'{"progress"'
DIED = b'{"error": "the computation ended without an answer. The terminal may say why."}\n'


class Site(uvicorn.Server):
    """Pictures and policies have a worker of their own, so that slower work never delays a drag."""

    def __init__(self, model: Model, settings: Settings, on_start: Callable[[str], None]) -> None:
        self._token, self._on_start = secrets.token_urlsafe(24), on_start
        self._page = page_html(model, settings.unit, is_live=True, groups=Editor(model).groups())
        opening = json.dumps({"model": model_to_json(model), "settings": asdict(settings)})
        self._pictures, self._slower = Worker(opening), Worker(opening)
        app = Starlette(
            routes=[Route("/", self._respond, methods=["GET", "POST"])],
            middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])],
            max_body_size=MAX_REQUEST_BYTES,
        )
        super().__init__(uvicorn.Config(app, lifespan="off", log_level="error", access_log=False))

    async def _respond(self, request: Request) -> Response:
        given = request.query_params.get("token", "")
        if not secrets.compare_digest(given.encode(), self._token.encode()):
            return PlainTextResponse("Open the whole address that regionlab printed.", 403)
        if request.method != "POST":
            return HTMLResponse(self._page, headers=PRIVATE)
        try:
            asked = await request.json()
            is_picture = asked["question"].partition(" ")[0] in ("view", "policy")
            replies = (self._pictures if is_picture else self._slower).replies(as_json(asked))
        except (ValueError, RecursionError, KeyError, TypeError, AttributeError):
            return PlainTextResponse("Send JSON with a question and a state.", 400)
        return StreamingResponse(replies, media_type="application/x-ndjson", headers=PRIVATE)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._pictures.start()
        port = self.servers[0].sockets[0].getsockname()[1]
        self._on_start(f"http://{LOOPBACK}:{port}/?token={self._token}")

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # First, or the server would wait for the answers that are still being computed.
        await asyncio.gather(self._pictures.close(), self._slower.close())
        await super().shutdown(sockets)


def serve(model: Model, settings: Settings, *, port: int, on_start: Callable[[str], None]) -> None:
    """Serve until Ctrl-C. Port 0 is any free one. `on_start` is given the page's address."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        remedy = f"Choose another with {option('port')}, or leave that out."
        raise InputError(f"port {port} cannot be used ({error.strerror}). {remedy}") from None
    # Or each small reply would wait 40 ms for the browser to acknowledge the one before.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener:
        Site(model, settings, on_start).run([listener])


class Worker:
    """A process that answers one question at a time, and is replaced if that is abandoned.

    Compiled solvers cannot be interrupted from a thread, but a process can always be ended.
    """

    def __init__(self, opening: str) -> None:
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

    async def replies(self, request: str) -> AsyncIterator[bytes]:
        """Lines of progress, and then the line that holds the answer or the error."""
        async with self._turn:
            if self._is_closed:
                return
            if not (starting := self.start()).done():
                yield STARTING
            # A start is never abandoned, or a steady drag could keep every worker from starting.
            process = await asyncio.shield(starting)
            assert process.stdin is not None and process.stdout is not None
            reply = b""
            try:
                process.stdin.write(f"{request}\n".encode())
                yield BEGUN
                while (reply := await process.stdout.readline()).startswith(PROGRESS):
                    yield reply
            finally:
                if not reply or reply.startswith(PROGRESS):
                    self._stop()
        yield reply or DIED

    async def _launch(self) -> Process:
        # In a session of its own it does not hear Ctrl-C, which is the server's to handle.
        process = self._process = await asyncio.create_subprocess_exec(
            *PROGRAM, stdin=PIPE, stdout=PIPE, limit=MAX_REPLY, start_new_session=True
        )
        assert process.stdin is not None and process.stdout is not None
        process.stdin.write(f"{self._opening}\n".encode())
        await process.stdout.readline()
        return process
