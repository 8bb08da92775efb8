"""Run a tab's code on a thread, and send its patches as they come: one JSON object a line."""

import asyncio
import zlib
from collections.abc import Callable

from pydantic_core import to_json
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from playground.runtime import work
from playground.runtime.admission import Admission
from playground.ui.framework.patch import Patch

SendPatch = Callable[[Patch], None]
_HEADERS = [
    (b"content-type", b"application/x-ndjson"),
    (b"x-accel-buffering", b"no"),
    (b"cache-control", b"no-store"),
]


class PatchStream(Response):
    """The work is stopped if the visitor leaves. The request's body must have been read."""

    def __init__(
        self, answer: Callable[[SendPatch], None], admission: Admission, doing: work.Work, *, zipped: bool
    ) -> None:
        self.answer, self.admission, self.doing, self.zipped = answer, admission, doing, zipped

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop, packer = asyncio.get_running_loop(), zlib.compressobj(1, wbits=31)

        async def write(data: bytes) -> None:
            await send({"type": "http.response.body", "body": data, "more_body": True})

        def send_patch(patch: Patch) -> None:
            data = to_json(patch, inf_nan_mode="null") + b"\n"  # Several times as fast as `json.dumps`.
            if self.zipped:
                data = packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH)
            # Waiting lets the event loop have the interpreter, so the patch leaves now.
            asyncio.run_coroutine_threadsafe(write(data), loop).result()

        headers = [*_HEADERS, (b"content-encoding", b"gzip")] if self.zipped else _HEADERS
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        left = asyncio.ensure_future(receive())  # After the body, only a disconnect can come.
        left.add_done_callback(lambda _: self.doing.stop.set())
        left.add_done_callback(lambda _: self.doing.abandoned.set())
        try:
            await self.admission.run(self.doing, lambda: self.answer(send_patch))
        finally:
            left.cancel()
        await send({"type": "http.response.body", "body": packer.flush() if self.zipped else b""})
