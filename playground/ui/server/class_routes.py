"""The routes of a live class: POST /play/class/<code>/<verb>, with JSON both ways.

The code is in the path so that a load balancer can send a whole class to one replica.
A page learns of changes by `watch`, which is answered when there is news. Such a request waits on the
event loop, outside the admission of ordinary requests, and holds no thread.
"""

import asyncio
import hashlib
import secrets
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from markupsafe import escape
from pydantic import BaseModel, Field
from pydantic_core import to_json
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from playground.problems import Problem
from playground.runtime import work
from playground.runtime.admission import Admission
from playground.runtime.cache import MB
from playground.runtime.waiting import Signal
from playground.ui.classroom.game import tally
from playground.ui.classroom.live.following import render_for_students
from playground.ui.classroom.live.room import Room, Rooms, Shown, View, code_of
from playground.ui.classroom.share import qr_code
from playground.ui.framework.charts import Display
from playground.ui.framework.library import Library
from playground.ui.framework.scene import Name
from playground.ui.framework.texts import Texts, texts_in
from playground.ui.host import limits
from playground.ui.host.host import Host
from playground.ui.host.lan import addresses_for_others
from playground.ui.server.routes import Sender, log_stack, read_json, texts_of

_VERBS = {"new", "show", "invite", "oversee", "resume", "hide", "close", "end", "watch", "guess", "leave"}
"""Each is a method of `ClassRoutes`."""
_SMALL_REQUEST = 1 * MB
_OUTDATED_SECONDS = 0.5
"""A rendering gets up to so long to finish after the teacher has moved on, so that a drag still shows."""


class _Body(BaseModel):
    """Of a request. Each verb reads the fields that it needs."""

    key: Annotated[str, Field(pattern=r"^[0-9a-f]{0,64}$")] = ""
    shown: dict[str, Any] = {}
    hidden: Annotated[list[Name], Field(max_length=limits.HIDDEN_GUESSES)] = []
    address: Name = ""
    chosen: Name = ""
    """Another of this machine's addresses."""
    is_checker: bool = False
    """The teacher's second window, which steers nothing."""
    seen: dict[str, str] = {}
    """The digest of each item of news that the page has."""
    display: Display = Display()
    is_following: bool = True
    question: int = -1
    guess: Name = ""
    is_hidden: bool = True


class _Item(NamedTuple):
    """One item of news. Its digest is worked out once, however many are sent it."""

    digest: str
    value: object

    @classmethod
    def of(cls, value: object) -> "_Item":
        return cls(hashlib.blake2b(to_json(value), digest_size=8).hexdigest(), value)


_News = dict[str, _Item]


@dataclass(frozen=True)
class _Call:
    request: Request
    code: str
    visitor: str
    t: Texts
    body: _Body


class ClassRoutes:
    def __init__(self, host: Host, admission: Admission) -> None:
        self.host, self.admission, self.rooms = host, admission, Rooms()
        self._waiting_students = 0

    def all(self) -> list[BaseRoute]:
        zipped = [Middleware(GZipMiddleware, compresslevel=1)]
        return [Route("/play/class/{code}/{verb}", self._answer, methods=["POST"], middleware=zipped)]

    async def _answer(self, request: Request) -> Response:
        t, code, verb = texts_in("en"), request.path_params["code"], request.path_params["verb"]
        if verb not in _VERBS:
            return Response(status_code=404)
        try:
            sender = Sender.model_validate_json(request.headers["x-playground"])
            t = texts_of(sender)
            data = await read_json(request, limits.CLASS_SCENE_BYTES if verb == "show" else _SMALL_REQUEST)
            call = _Call(request, code, sender.visitor, t, _Body.model_validate_json(data))
            answer = await getattr(self, f"_{verb}")(call)
            return Response(to_json(answer, inf_nan_mode="null"), media_type="application/json")
        except Problem as problem:  # Not an HTTP error: a phone meets these in the normal course of a class.
            return JSONResponse({"problem": {"code": problem.code, "text": t.problem(problem)}})
        except (KeyError, ValueError, ClientDisconnect, TimeoutError):
            return JSONResponse({"problem": {"code": "bad_request", "text": t("problem.bad_request")}}, 400)

    # The teacher's verbs.

    async def _new(self, call: _Call) -> dict[str, Any]:
        """A key and its code. The class opens at the first `show`, on the replica that the code leads to."""
        key = secrets.token_hex(16)
        return {"key": key, "code": code_of(key)}

    async def _show(self, call: _Call) -> dict[str, Any]:
        shown = Shown.checked(call.body.shown)
        if call.code not in self.rooms:
            self.rooms.open(call.code, call.body.key, call.visitor).hidden.update(call.body.hidden)
        self._steered(call).show(shown)
        return {}

    async def _invite(self, call: _Call) -> dict[str, Any]:
        self._steered(call)
        reachable = addresses_for_others(self.host, call.body.address, call.body.chosen)
        address, *others = reachable or [call.body.address]
        link = f"{address}#class={call.code}"
        values = {"address": address, "link": link, "qr": qr_code(link), "is_local": not reachable}
        return {"html": call.t.render("live.invitation", code=call.code, others=others, **values)}

    async def _oversee(self, call: _Call) -> dict[str, Any]:
        """The teacher's `watch`: who is there, and what they have guessed."""
        room, t = self._steered(call), call.t

        async def news() -> _News:
            guesses = [(entry, room.is_hidden(entry.guess)) for entry in tally.count(room.guesses.values())]
            slots = {
                "students": t.render("live.students", n=room.present()),
                "answers": t.render("live.answers", n=len(room.guesses), students=room.present()),
                "guesses": t.render("live.guesses", guesses=guesses),
            }
            return {"slots": _Item.of(slots), "hidden": _Item.of(sorted(room.hidden))}

        with nullcontext() if call.body.is_checker else room.attended_by_teacher():
            return await _when_there_is_news(call, room, room.for_teacher, news)

    async def _resume(self, call: _Call) -> dict[str, Any]:
        """What the teacher's page last showed, for a new one to go on from."""
        room = self._steered(call)
        return {"shown": room.shown.model_dump(), "is_away": room.is_teacher_away}

    async def _hide(self, call: _Call) -> dict[str, Any]:
        self._steered(call).hide(call.body.guess, call.body.is_hidden)
        return {}

    async def _close(self, call: _Call) -> dict[str, Any]:
        return {"counts": self._steered(call).close_round()}

    async def _end(self, call: _Call) -> dict[str, Any]:
        self._steered(call)
        self.rooms.end(call.code)
        return {}

    def _steered(self, call: _Call) -> Room:
        return self.rooms.steer(call.code, call.body.key)

    # A student's verbs.

    async def _watch(self, call: _Call) -> dict[str, Any]:
        room = self.rooms.find(call.code)
        if self._waiting_students >= limits.WAITING_STUDENTS:
            raise Problem("busy", "too many students are waiting")
        room.attend(call.visitor)

        async def news() -> _News:
            question, away = _Item.of(room.shown.question), _Item.of(room.is_teacher_away)
            rendering = await self._rendering(call, room) if call.body.is_following else {}
            left_out = call.t("game.left_out") if room.is_left_out(call.visitor) else ""
            slots = _Item.of({"left_out": escape(left_out)})
            return {"question": question, "away": away, "slots": slots, **rendering}

        self._waiting_students += 1
        try:
            return await _when_there_is_news(call, room, room.for_students, news)
        finally:
            self._waiting_students -= 1

    async def _guess(self, call: _Call) -> dict[str, Any]:
        return {"guess": self.rooms.find(call.code).guess(call.visitor, call.body.question, call.body.guess)}

    async def _leave(self, call: _Call) -> dict[str, Any]:
        self.rooms.find(call.code).leave(call.visitor)
        return {}

    async def _rendering(self, call: _Call, room: Room) -> _News:
        """The first student of each kind starts it, and it goes on though that one leaves."""
        kind, renderings = (call.t.language, call.body.display), room.renderings
        if kind not in renderings:
            library = Library(self.host, call.t, room.teacher)
            rendering = self._render(call.code, room.view, library, call.body.display)
            renderings[kind] = asyncio.create_task(rendering)
        task: asyncio.Task[_News] = renderings[kind]
        while not task.done() and renderings is room.renderings:
            await asyncio.wait([task], timeout=_OUTDATED_SECONDS)
        news = task.result() if task.done() else {}
        if not news:
            renderings.pop(kind, None)  # The next to ask tries again.
        return news

    async def _render(self, code: str, view: View, library: Library, display: Display) -> _News:
        """Empty if a newer scene has stopped it, or the server is too busy."""
        news: _News = {}

        def render() -> None:
            try:
                items = render_for_students(view, library, display)
                news.update({name: _Item.of(item) for name, item in items.items()})
            except work.Stopped:
                raise
            except Exception as error:
                log_stack(error)

        with (
            suppress(Problem),
            self.admission.admit(f"class {code}", f"{library.t.language} {display}") as doing,
        ):
            await self.admission.run(doing, render)
        return news


async def _when_there_is_news(
    call: _Call, room: Room, signal: Signal, news: Callable[[], Awaitable[_News]]
) -> dict[str, Any]:
    """Answer with the items that the page has not seen, or with none after `WATCH_SECONDS`."""

    async def unseen() -> _News:
        while not room.has_ended:
            change = signal.upcoming()
            items = await news()
            fresh = {name: item for name, item in items.items() if item.digest != call.body.seen.get(name)}
            if fresh and not room.has_ended:
                return fresh
            await change.wait()
        return {"ended": _Item.of(True)}

    found = asyncio.create_task(unseen())
    left = asyncio.ensure_future(call.request.receive())  # After the body, only a disconnect can come.
    try:
        await asyncio.wait([found, left], timeout=limits.WATCH_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        return {"news": found.result() if found.done() else {}}
    finally:
        found.cancel()
        left.cancel()
