"""The page's own routes, under /play, beside Gradio's.

Gradio's events cannot stream without its queue, nor tell when a visitor has left. So an action is
one POST, answered by a stream of patches, one JSON object a line. It carries its whole scene,
and any process can answer it.
"""

import asyncio
import json
import logging
import traceback
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any
from urllib.parse import unquote

from pydantic import BaseModel, Field, ValidationError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from playground import work
from playground.cache import MB
from playground.problems import Problem
from playground.ui import assets, limits
from playground.ui.charts import Action, Json, Look
from playground.ui.host import Host
from playground.ui.page import Page
from playground.ui.panels import PANELS
from playground.ui.settings import is_loopback
from playground.ui.traffic import Traffic
from playground.ui.words import LANGUAGES, Words, words

_log = logging.getLogger(__name__)
_Token = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]


class _Sender(BaseModel):
    """The X-Playground header. Another site's page cannot send it to localhost."""

    visitor: _Token
    page: _Token
    language: str


class _Asked(BaseModel):
    scene: dict[str, Any] | None = None
    edits: dict[str, Any] = {}
    action: Action | None = None
    look: Look = Look()
    shown: dict[str, str] = {}


class _Stream(Response):
    """Runs `answer` on a thread, which sends patches as it goes and is stopped if the visitor leaves."""

    def __init__(
        self, routes: "Routes", sender: _Sender, channel: str, answer: Callable[[Any], None]
    ) -> None:
        self.routes, self.sender, self.channel, self.answer = routes, sender, channel, answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop = asyncio.get_running_loop()
        zipped = "gzip" in Request(scope).headers.get("accept-encoding", "")
        packer = zlib.compressobj(1, wbits=31)

        async def write(data: bytes) -> None:
            await send({"type": "http.response.body", "body": data, "more_body": True})

        def send_patch(patch: Json) -> None:
            line = (
                json.dumps(patch, ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode() + b"\n"
            )
            data = packer.compress(line) + packer.flush(zlib.Z_SYNC_FLUSH) if zipped else line
            asyncio.run_coroutine_threadsafe(write(data), loop).result()

        def run(doing: work.Work) -> None:
            with work.doing(doing):
                try:
                    self.answer(send_patch)
                except work.Stopped:
                    pass
                except Exception as error:
                    log_stack(error)
                    send_patch({"problem": {"text": _words(self.sender)("problem.internal")}})

        headers = {
            "content-type": "application/x-ndjson",
            "x-accel-buffering": "no",
            "cache-control": "no-store",
        }
        headers |= {"content-encoding": "gzip"} if zipped else {}
        with self.routes.traffic.admit(self.sender.visitor, self.channel) as doing:
            raw = [(name.encode(), value.encode()) for name, value in headers.items()]
            await send({"type": "http.response.start", "status": 200, "headers": raw})
            left = asyncio.ensure_future(receive())  # After the body, only a disconnect can come.
            left.add_done_callback(lambda _: doing.stop.set())
            try:
                await loop.run_in_executor(self.routes.threads, run, doing)
            finally:
                left.cancel()
        await send({"type": "http.response.body", "body": packer.flush() if zipped else b""})


class Routes:
    def __init__(self, host: Host, traffic: Traffic) -> None:
        self.host, self.traffic = host, traffic
        # A thread for every admitted request, so that a slider never waits behind steps.
        self.threads = ThreadPoolExecutor(limits.REQUESTS_IN_ALL, "request")

    def all(self) -> list[BaseRoute]:
        return [
            Route("/play/static/{version}/{name}", _static),
            Route("/play/upload", _Worded(self._upload), methods=["POST"]),
            Route("/play/{panel}", _Worded(self._answer), methods=["POST"]),
        ]

    async def _answer(self, request: Request, sender: _Sender) -> Response:
        panel = PANELS[request.path_params["panel"]]
        body = await _body(request, limits.REQUEST_BYTES)
        asked = _Asked.model_validate(json.loads(body))
        trusted = is_host(self.host, request)

        def answer(send: Callable[[Json], None]) -> None:
            page = Page(self.host, _words(sender), sender.visitor, trusted, asked.look, asked.shown, send)
            panel.answer(page, asked.scene, asked.edits, asked.action)
            page.flush()

        return _Stream(self, sender, f"{sender.page}/{panel.name}", answer)

    async def _upload(self, request: Request, sender: _Sender) -> Response:
        title = unquote(request.headers.get("x-filename", ""))[: limits.NAME_CHARACTERS]
        with self.traffic.admit(sender.visitor):
            data = await _body(request, limits.FILE_BYTES)
        return JSONResponse(
            {"name": self.host.belongings.keep(sender.visitor, "file", title, data, len(data)).name}
        )


class _Worded:
    """An endpoint whose refusals are in the sender's language."""

    def __init__(self, endpoint: Callable[[Request, _Sender], Any]) -> None:
        self.endpoint = endpoint

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, t = Request(scope, receive), words("en")
        try:
            sender = _Sender.model_validate_json(request.headers["x-playground"])
            t = _words(sender)
            response = await self.endpoint(request, sender)
            await response(scope, receive, send)
            return
        except Problem as problem:
            text, status = t.problem(problem), 429 if problem.code == "busy" else 413
        except (KeyError, ValueError, ValidationError, RecursionError):
            text, status = t("problem.bad_request"), 400
        await JSONResponse({"problem": {"text": text}}, status)(scope, receive, send)


def is_host(host: Host, request: Any) -> bool:
    """Whether a request is the host's own: to localhost, unproxied, on a server that others cannot reach."""
    proxied = any(name in request.headers for name in ("forwarded", "x-forwarded-for", "x-forwarded-host"))
    return not host.settings.public and not proxied and is_loopback(request.url.hostname or "")


def log_stack(error: Exception) -> None:
    """The stack alone: an exception's message may quote a visitor's text."""
    _log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))


def _words(sender: _Sender) -> Words:
    return words(sender.language if sender.language in LANGUAGES else "en")


async def _body(request: Request, limit: int) -> bytes:
    too_large = Problem("request_too_large", f"more than {limit // MB} MB was sent", limit=limit // MB)
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)


def _static(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in (assets.PLOTLY, assets.STYLES, *assets.SCRIPTS):
        return Response(status_code=404)
    headers = {"cache-control": "public, max-age=31536000, immutable", "vary": "accept-encoding"}
    kind = "text/css" if name == assets.STYLES else "text/javascript"
    for encoding in ("br", "gzip"):  # Browsers ask for Brotli only over https and on localhost.
        if encoding in request.headers.get("accept-encoding", ""):
            return Response(
                assets.compressed(name, encoding), 200, headers | {"content-encoding": encoding}, kind
            )
    return Response(assets.source(name), 200, headers, kind)
