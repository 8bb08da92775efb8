"""The page's own routes, under /play, beside Gradio's.

Gradio's events cannot stream without its queue, nor tell when a visitor has left. So an action is
one POST, answered by a stream of patches, one JSON object a line. It carries its whole scene,
and any process can answer it.
"""

import asyncio
import hashlib
import json
import logging
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Annotated
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from playground.problems import Problem
from playground.runtime import work
from playground.runtime.admission import Admission, Quota
from playground.runtime.cache import MB
from playground.runtime.store import Item
from playground.ui.framework import assets
from playground.ui.framework.library import Library
from playground.ui.framework.page import Page
from playground.ui.framework.patch import Asked, Screen
from playground.ui.framework.texts import LANGUAGES, Texts, texts_in
from playground.ui.host import limits
from playground.ui.host.bounds import check_json
from playground.ui.host.host import Host
from playground.ui.host.settings import is_loopback
from playground.ui.server.panels import PANELS
from playground.ui.server.streaming import PatchStream, SendPatch

_log = logging.getLogger(__name__)
_ARRIVING = Quota(limits.ARRIVING_BYTES)
"""Bytes are counted as they come, so a request that stalls keeps no other waiting."""
_Token = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]


class Sender(BaseModel):
    """The X-Playground header. Another site's page cannot send it to localhost."""

    visitor: _Token
    page: _Token
    language: str
    aside: bool = False
    """No later request ends it."""


class Routes:
    def __init__(self, host: Host, admission: Admission) -> None:
        self.host, self.admission = host, admission

    def all(self) -> list[BaseRoute]:
        return [
            Route("/play/static/{version}/{name}", _static),
            Route("/play/upload", _Admitted(self.admission, self._upload), methods=["POST"]),
            Route("/play/{panel}", _Admitted(self.admission, self._answer), methods=["POST"]),
        ]

    async def _answer(self, request: Request, sender: Sender, doing: work.Work) -> Response:
        panel = PANELS[request.path_params["panel"]]
        asked = Asked.model_validate(json.loads(await read_json(request, limits.REQUEST_BYTES)))
        t, trusted = texts_of(sender), is_host(self.host, request)

        def answer(send: SendPatch) -> None:
            library = Library(self.host, t, sender.visitor, trusted)
            page = Page(t, asked.display, Screen(asked.shown), library, sender.page, send)
            try:
                with work.doing(replace(work.current(), report=page.show_reading)):
                    panel.answer(page, asked)
                page.flush()
            except work.Stopped:
                raise
            except Exception as error:
                log_stack(error)
                send({"problem": {"text": t("problem.internal")}})

        return PatchStream(
            answer, self.admission, doing, zipped="gzip" in request.headers.get("accept-encoding", "")
        )

    async def _upload(self, request: Request, sender: Sender, doing: work.Work) -> Response:
        title = unquote(request.headers.get("x-filename", ""))[: limits.NAME_CHARACTERS]
        data = await _read_body(request, limits.FILE_BYTES)

        def keep() -> Item:
            identity = hashlib.sha256(data).hexdigest()
            return self.host.store.keep(sender.visitor, "file", title, data, len(data), identity)

        kept = await asyncio.to_thread(keep)
        return JSONResponse({"name": kept.name})


@dataclass(frozen=True)
class _Admitted:
    """An endpoint that reads nothing until the request is admitted, and refuses in the sender's language."""

    admission: Admission
    endpoint: Callable[[Request, Sender, work.Work], Awaitable[Response]]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, t = Request(scope, receive), texts_in("en")
        try:
            sender = Sender.model_validate_json(request.headers["x-playground"])
            t, panel = texts_of(sender), request.path_params.get("panel")
            channel = f"{sender.page}/{panel}" if panel and not sender.aside else None
            with self.admission.admit(sender.visitor, channel) as doing:
                response = await self.endpoint(request, sender, doing)
                return await response(scope, receive, send)
        except Problem as problem:
            text, status = t.problem(problem), 429 if problem.code == "busy" else 413
        except (KeyError, ValueError, ClientDisconnect, TimeoutError):
            text, status = t("problem.bad_request"), 400
        await JSONResponse({"problem": {"text": text}}, status)(scope, receive, send)


def is_host(host: Host, request: Request) -> bool:
    """Whether a request is the host's own: to localhost, unproxied, on a server that others cannot reach."""
    proxied = any(name in request.headers for name in ("forwarded", "x-forwarded-for", "x-forwarded-host"))
    # A bare nginx adds no header and rewrites Host, but speaks HTTP/1.0 and passes the browser's Origin on.
    proxied = proxied or request.scope["http_version"] == "1.0"
    names = request.url.hostname, urlsplit(request.headers.get("origin", "//localhost")).hostname
    return not host.settings.public and not proxied and all(is_loopback(name or "") for name in names)


def log_stack(error: Exception) -> None:
    """The stack alone: an exception's message may quote a visitor's text."""
    _log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))


def texts_of(sender: Sender) -> Texts:
    return texts_in(sender.language if sender.language in LANGUAGES else "en")


async def read_json(request: Request, limit: int, values: int = limits.VALUES) -> bytes:
    """A body that is safe to parse."""
    check_json(body := await _read_body(request, limit), values)
    return body


async def _read_body(request: Request, limit: int) -> bytes:
    too_large = Problem("request_too_large", f"more than {limit // MB} MB was sent", limit=limit // MB)
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async with asyncio.timeout(limits.SENDING_SECONDS), asyncio.timeout(limits.SILENT_SECONDS) as silence:
        with _ARRIVING.share() as take:
            async for chunk in request.stream():
                silence.reschedule(asyncio.get_running_loop().time() + limits.SILENT_SECONDS)
                body += chunk
                if len(body) > limit:
                    raise too_large
                if len(body) > MB:
                    take(len(chunk))
    return bytes(body)


def _static(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in (assets.PLOTLY, assets.STYLES, assets.SCRIPT):
        return Response(status_code=404)
    headers = {"cache-control": "public, max-age=31536000, immutable", "vary": "accept-encoding"}
    kind = "text/css" if name == assets.STYLES else "text/javascript"
    for encoding in ("br", "gzip"):  # Browsers ask for Brotli only over https and on localhost.
        if encoding in request.headers.get("accept-encoding", ""):
            return Response(
                assets.compressed(name, encoding), 200, headers | {"content-encoding": encoding}, kind
            )
    return Response(assets.source(name), 200, headers, kind)
