"""A page in a live class, without a browser."""

import json


class Seat:
    def __init__(self, session, url, name, code="any", key="", language="en", **display):
        self.session, self.url, self.code, self.key, self.display = session, url, code, key, display
        self.headers = {"X-Playground": json.dumps({"visitor": name, "page": "page", "language": language})}
        self.seen = {}

    async def open_class(self):
        made = await self.call("new")
        self.code, self.key = made["code"], made["key"]
        return await self.call("show")

    async def call(self, verb, **fields):
        url = f"{self.url}play/class/{self.code}/{verb}"
        async with self.session.post(url, json={"key": self.key, **fields}, headers=self.headers) as response:
            return await response.json()

    async def news(self, verb="watch", **fields):
        """The next items that this page has not seen."""
        while True:
            answer = await self.call(verb, seen=self.seen, display=self.display, **fields)
            assert "problem" not in answer, answer
            if answer["news"]:
                self.seen |= {name: digest for name, (digest, _) in answer["news"].items()}
                return {name: value for name, (_, value) in answer["news"].items()}
