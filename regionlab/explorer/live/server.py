"""The local server. It serves one page and its answers, and no file that a request names."""

import secrets
import socket
from collections.abc import Awaitable, Callable
from dataclasses import asdict

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from regionlab.explorer.document import as_json, page_html
from regionlab.explorer.fields import live_groups
from regionlab.explorer.live.worker import Worker
from regionlab.explorer.variant import Settings
from regionlab.model.document import model_to_json
from regionlab.model.model import Model
from regionlab.support.errors import InputError
from regionlab.support.spelling import option

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 256_000
PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Frame-Options": "DENY"}

Endpoint = Callable[[Request], Awaitable[Response]]


class Site:
    """Pictures and policies have a worker of their own, so that slower work never delays a drag."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.token = secrets.token_urlsafe(24)
        self._page = page_html(model, settings.unit, is_live=True, groups=live_groups(model))
        opening = {"model": model_to_json(model), "settings": asdict(settings)}
        self.pictures, self.slower = Worker(opening), Worker(opening)
        self.app = Starlette(
            routes=[
                Route("/", self._with_token(self._home)),
                Route("/alive", self._with_token(self._alive)),
                Route("/ask", self._with_token(self._ask), methods=["POST"]),
            ],
            middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"])],
            max_body_size=MAX_REQUEST_BYTES,
        )

    def _with_token(self, endpoint: Endpoint) -> Endpoint:
        async def guarded(request: Request) -> Response:
            given = request.query_params.get("token", "")
            if not secrets.compare_digest(given.encode(), self.token.encode()):
                return PlainTextResponse("Open the whole address that regionlab printed.", 403)
            return await endpoint(request)

        return guarded

    async def _home(self, _: Request) -> Response:
        return HTMLResponse(self._page, headers=PRIVATE)

    async def _alive(self, _: Request) -> Response:
        return PlainTextResponse("alive", headers=PRIVATE)

    async def _ask(self, request: Request) -> Response:
        try:
            asked = await request.json()
            as_json(asked)  # Python reads NaN, which JSON does not have.
            is_picture = asked["question"].partition(" ")[0] in ("view", "policy")
        except (ValueError, RecursionError, KeyError, TypeError, AttributeError):
            return PlainTextResponse("Send JSON with a question and a state.", 400)
        replies = (self.pictures if is_picture else self.slower).replies(asked)
        return StreamingResponse(replies, media_type="application/x-ndjson", headers=PRIVATE)


class SiteServer(uvicorn.Server):
    """Starts and stops the workers with the server."""

    def __init__(self, site: Site, on_start: Callable[[], None]) -> None:
        config = uvicorn.Config(site.app, lifespan="off", log_level="error", access_log=False)
        super().__init__(config)
        self._site, self._on_start = site, on_start

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._site.pictures.start()
        self._on_start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # First, or the server would wait for the answers that are still being computed.
        await self._site.pictures.close()
        await self._site.slower.close()
        await super().shutdown(sockets)


def serve(model: Model, settings: Settings, *, port: int, on_start: Callable[[str], None]) -> None:
    """Serve until Ctrl-C. Port 0 is any free one. `on_start` is given the page's address."""
    site = Site(model, settings)
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            f"port {port} cannot be used ({error.strerror}). Choose another with {option('port')}, "
            "or leave that out."
        ) from None
    # Or each small reply would wait 40 ms for the browser to acknowledge the one before.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener:
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={site.token}"
        SiteServer(site, lambda: on_start(address)).run([listener])
