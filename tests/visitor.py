"""What the browser does with a tab, without a browser."""

import base64
import html
import json
import re
import secrets

from playground.ui.framework.charts import Action, Display
from playground.ui.framework.page import Page
from playground.ui.framework.texts import texts_in
from playground.ui.server.panels import PANELS


class Visitor:
    def __init__(self, host, tab, language="en", *, name=None, trusted=True):
        self.host, self.tab, self.language, self.trusted = host, tab, language, trusted
        self.name = name or secrets.token_hex(4)
        self.scene = self.problem = None
        self.html, self.charts, self.facts, self.flags, self.shown = {}, {}, {}, {}, {}
        self.patches = []
        """Of the last request."""

    def page(self, send=None):
        return Page(
            self.host, texts_in(self.language), self.name, self.trusted, Display(), dict(self.shown), send
        )

    def edit(self, **fields):
        return self._ask(fields, None)

    def act(self, name, value=None):
        return self._ask({}, Action(name, value))

    def upload(self, field, data, filename="upload.txt"):
        return self.edit(**{field: self.page().keep("file", filename, data, len(data))})

    def text(self, slot):
        """A slot as it reads."""
        return html.unescape(re.sub(r"<[^>]*>", "", self.html[slot])).strip()

    def last(self, key):
        return next(patch[key] for patch in reversed(self.patches) if key in patch)

    def downloaded(self):
        return base64.b64decode(self.last("download")["base64"])

    def _ask(self, edits, action):
        self.patches, self.problem = [], None
        page = self.page(self._apply)
        PANELS[self.tab].answer(page, self.scene, json.loads(json.dumps(edits)), action)
        page.flush()
        return self

    def _apply(self, patch):
        patch = json.loads(json.dumps(patch, allow_nan=False))
        self.patches.append(patch)
        self.scene = patch.get("scene", self.scene)
        self.problem = patch.get("problem", {}).get("text", self.problem)
        self.html |= {slot: "".join(content) for slot, content in patch.get("html", {}).items()}
        for key in ("charts", "facts", "flags", "shown"):
            getattr(self, key).update(patch.get(key, {}))
