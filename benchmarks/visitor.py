"""A visitor without a browser. This is all that the benchmarks know of the page's requests."""

import asyncio
import json


def shows_prediction(patch):
    """The next token's probabilities come as a chart, or as markup in a slot named after them."""
    markup = (html for slot, html in patch.get("html", {}).items() if slot.startswith("next"))
    return any(patch.get("charts", {}).values()) or any("%" in "".join(html) for html in markup)


class Visitor:
    """Like the page: an action is over when its figures arrive, and the rest is read meanwhile."""

    def __init__(self, session, url, name, tab):
        self.session, self.url, self.upload_url = session, f"{url}play/{tab}", f"{url}play/upload"
        self.headers = {"X-Playground": json.dumps({"visitor": name, "page": "page", "language": "en"})}
        self.scene, self.shown, self.flags = None, {}, {}
        self.reading = set()
        """The answers that are still arriving."""
        self._ahead, self._taken, self._news = {}, 0, asyncio.Event()
        """Play's steps that have been sent ahead, by number, and how many of them have been shown."""
        self._is_repeating = False

    async def write(self, prompt):
        await self.ask(shows_prediction, edits={"prompt": prompt})

    async def chat(self, message):
        await self.ask(shows_prediction, edits={"mode": "chat", "message": message})

    async def step(self, most):
        await self._start_again(most)
        await self.ask(shows_prediction, action=["step", None])

    async def play(self, most):
        """One step as Play takes it. `requests.js` has the original."""
        await self._start_again(most)
        while self._taken + 1 not in self._ahead and self._is_repeating and self.reading:
            self._news.clear()
            await self._news.wait()
        if not (ahead := self._ahead.get(self._taken + 1)):
            self._is_repeating = True
            return await self.ask(shows_prediction, action=["step", None], repeating=True)
        self._taken, self._latest = self._taken + 1, None
        self._apply(ahead["patch"])
        if ahead["renews"]:
            self._send(lambda patch: True, {"repeating": True})

    async def _start_again(self, most):
        """After `most` tokens or a reply's end, so that the load stays the same."""
        if len(self.scene["chosen"]) >= most or not self.flags["can_step"]:
            self._is_repeating = False
            await self.ask(shows_prediction, action=["reset", None])

    async def start_scoring(self, text):
        await self.begin(["score", None], text=text)

    async def upload(self, data, filename="upload.txt"):
        """Returns the name that a scene knows it by."""
        headers = self.headers | {"X-Filename": filename}
        async with self.session.post(self.upload_url, data=data, headers=headers) as response:
            return (await response.json())["name"]

    async def finish(self, action=None, **edits):
        """Return all the patches of the answer, once it has ended."""
        patches = []
        await self.ask(lambda patch: patches.append(patch) or True, edits=edits, action=action)
        await asyncio.gather(*self.reading)
        return patches

    async def until(self, fact, **edits):
        """Return the patches up to the one that has `fact`. Spare work may follow it."""
        patches = []

        def has_fact(patch):
            patches.append(patch)
            return fact in patch.get("facts", {})

        await self.ask(has_fact, edits=edits)
        return list(patches)

    async def begin(self, action, **edits):
        """Return at the first patch."""
        await self.ask(lambda patch: True, edits=edits, action=action)

    def leave(self):
        for answer in self.reading:
            answer.cancel()

    async def ask(self, enough, **request):
        """Return at the first patch that is `enough`."""
        self._ahead, self._taken = {}, 0
        task, answered = self._send(enough, request)
        await asyncio.wait([answered, task], return_when=asyncio.FIRST_COMPLETED)
        if not answered.done():
            raise task.exception() or AssertionError(f"the answer to {request} had no figures")

    def _send(self, enough, request):
        self._latest = answered = asyncio.get_running_loop().create_future()
        body = {"scene": self.scene, "shown": self.shown, **request}
        self.reading.add(
            task := asyncio.create_task(self._read(body, enough, answered, self._ahead, self._taken))
        )
        task.add_done_callback(self.reading.discard)
        task.add_done_callback(lambda _: self._news.set())
        return task, answered

    async def _read(self, body, enough, answered, ahead, taken):
        async with self.session.post(self.url, json=body, headers=self.headers) as response:
            async for line in response.content:
                patch = json.loads(line)
                if body.get("repeating") and "ahead" in patch:
                    ahead[taken + len(patch["ahead"]["path"])] = patch["ahead"]
                    self._news.set()
                if self._latest is answered:
                    self._apply(patch)
                    if enough(patch) and not answered.done():
                        answered.set_result(None)

    def _apply(self, patch):
        assert "problem" not in patch, patch["problem"]
        self.scene = patch.get("scene", self.scene)
        self.flags |= patch.get("flags", {})
        shown = self.shown | patch.get("shown", {})
        self.shown = {part: slots for part, slots in shown.items() if slots is not None}
