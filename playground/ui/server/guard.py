"""Close the Gradio routes that this app has no use for: uploads, files, proxying, recording and the rest."""

import re

from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from playground.ui.host import limits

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
        self.limited = RequestBodyLimitMiddleware(app, limits.REQUEST_BYTES)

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
            if not path.startswith("/play/"):  # Those have limits of their own, and word their refusals.
                return await self.limited(scope, receive, send)
        return await self.app(scope, receive, send)
