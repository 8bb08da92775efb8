"""Put the app's own tags in the page as it is served.

Gradio's template says "Gradio" in a link's preview, and adds a custom head only once its scripts have run.
A preview's crawler runs none, and a phone on a slow link should not wait for them to start on ours.
"""

import re
from html import escape
from pathlib import Path

from gradio.route_utils import get_root_url
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from playground.ui.framework import assets
from playground.ui.framework.texts import LANGUAGES, texts_in

TITLE = "Token Playground"
PICTURE = Path(__file__).with_name("preview.png")
"""For a link's preview. `python -m docs.pictures` makes it."""
PICTURE_SIZE = {"width": 1200, "height": 630}
PICTURE_ROUTE = Route("/play/preview.png", lambda request: FileResponse(PICTURE))
_GRADIOS_TAGS = re.compile(rb'<meta\s+(?:property="og:|name="twitter:)[^>]*>\s*')
_END_LOADING_FRAMES = """<script>{
  const native = window.requestAnimationFrame;
  const isSpent = () => window.requestAnimationFrame === native && Error().stack.includes("/statustracker-");
  window.requestAnimationFrame = (callback) => (isSpent() ? 0 : native(callback));
  addEventListener("playgroundstart", () => (window.requestAnimationFrame = native));
}</script>"""
"""Gradio's loading screen goes on asking for every frame after it has gone. That drains a phone, and makes
each click wait for the next frame. It keeps the function that it found, so it gets one that refuses it."""


def tags(address: str) -> str:
    """A crawler does not know who will read the preview, so it speaks every language."""
    description = escape(" ".join(texts_in(language)("preview.description") for language in LANGUAGES))
    picture, folder = escape(address + PICTURE_ROUTE.path), assets.folder()
    return "".join(
        [
            _END_LOADING_FRAMES,
            f'<meta name="description" content="{description}">',
            f'<meta property="og:title" content="{TITLE}"><meta property="og:type" content="website">',
            f'<meta property="og:description" content="{description}">',
            f'<meta property="og:image" content="{picture}">',
            *(f'<meta property="og:image:{side}" content="{size}">' for side, size in PICTURE_SIZE.items()),
            f'<meta property="og:image:alt" content="{escape(texts_in("en")("preview.headline"))}">',
            '<meta name="twitter:card" content="summary_large_image">',
            f'<link rel="stylesheet" href="{folder}/{assets.STYLES}">',
            # Gradio's own scripts are needed first.
            f'<link rel="modulepreload" fetchpriority="low" href="{folder}/{assets.SCRIPT}">',
        ]
    )


class OwnHead:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].removeprefix(scope.get("root_path", "")) not in ("", "/"):
            return await self.app(scope, receive, send)
        start: Message = {}
        body = bytearray()

        async def collect(message: Message) -> None:
            if message["type"] == "http.response.start":
                start.update(message)
            body.extend(message.get("body", b""))

        plain = [(name, value) for name, value in scope["headers"] if name != b"accept-encoding"]
        await self.app({**scope, "headers": plain}, receive, collect)
        # The address by which Gradio finds its own scripts, so a proxy that serves those serves the picture.
        address = get_root_url(Request(scope), "/", scope.get("root_path"))
        page = _GRADIOS_TAGS.sub(b"", body).replace(b"</head>", tags(address).encode() + b"</head>", 1)
        kept = {k.decode(): v.decode() for k, v in start["headers"] if k != b"content-length"}
        await GZipMiddleware(Response(page, start["status"], kept), compresslevel=6)(scope, receive, send)
