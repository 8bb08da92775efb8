"""Close the Gradio routes that this app has no use for: uploads, files, proxying, recording and the rest."""

import re

from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from playground.problems import Problem
from playground.ui.host import limits
from playground.ui.server.routes import read_json

_POSTS = re.compile(
    r"/play/(class/\w+/)?\w+"
    r"|/gradio_api/(queue/join|cancel|reset/?|call/(v2/)?\w+/?|run/(tokenize|next_token))"
)
_API_GETS = re.compile(
    r"/gradio_api/(info/?|openapi\.json|startup-events|app_id/?|queue/data|heartbeat/[^/]+|call/(v2/)?\w+/\w+)"
)


class Guard:
    """An allow-list, so that a route which a later Gradio adds is closed too."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            path = scope["path"].removeprefix(scope.get("root_path", ""))
            if scope["method"] in ("GET", "HEAD"):
                allowed = not path.startswith("/gradio_api/") or _API_GETS.fullmatch(path)
            else:
                allowed = _POSTS.fullmatch(path)
            if not allowed:
                return await PlainTextResponse("This app does not serve that route.", 404)(
                    scope, receive, send
                )
            # The routes under /play have limits of their own, and word their refusals.
            if scope["method"] not in ("GET", "HEAD") and not path.startswith("/play/"):
                return await self._call_api(scope, receive, send)
        return await self.app(scope, receive, send)

    async def _call_api(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Gradio gets a body only once it is known to be within the limits."""
        try:
            unread = [await read_json(Request(scope, receive), limits.REQUEST_BYTES, limits.API_VALUES)]
        except (ValueError, ClientDisconnect, TimeoutError) as error:
            status = 413 if isinstance(error, Problem) else 400
            return await PlainTextResponse(f"The call was refused: {error}", status)(scope, receive, send)

        async def replay() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await receive()

        return await self.app(scope, replay, send)
