"""What the browser does with a tab, without a browser."""

import base64
import html
import json
import re
import secrets

from playground.ui.framework.charts import Display
from playground.ui.framework.library import Library
from playground.ui.framework.page import Page
from playground.ui.framework.patch import Asked, Screen
from playground.ui.framework.texts import texts_in
from playground.ui.server.panels import PANELS
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.tabs.generate.what_if.runs import runs_of
from playground.ui.widgets.choices import choosing, context_name


class Visitor:
    def __init__(self, host, tab, language="en", *, name=None, trusted=True, **display):
        self.host, self.tab, self.display = host, tab, Display(**display)
        self.name = name or secrets.token_hex(4)
        self.library = Library(host, texts_in(language), self.name, trusted)
        self.scene = self.problem = None
        self.html, self.charts, self.facts, self.flags, self.chunks = {}, {}, {}, {}, {}
        self.patches = []
        """Of the last request."""
        self.reload()

    def reload(self):
        self.page_id, self.shown = secrets.token_hex(4), {}
        return self

    def page(self, send=None):
        return Page(self.library.t, self.display, Screen(self.shown), self.library, self.page_id, send)

    def edit(self, **fields):
        return self._ask(edits=fields)

    def act(self, name, value=None):
        return self._ask(action=(name, value))

    def choose(self, ids):
        """On the Generate tab, as a click on a bar does."""
        context = context_name(runs_of(self.page(), GenerateScene.checked(self.scene)).after)
        return self.act(*choosing(context, ids if isinstance(ids, list) else [ids]))

    def arrive(self, **carried):
        """From another tab, with its `text` or `model`."""
        return self._ask(carried=carried)

    def follow(self, other):
        """Take what `other`, the same person on another tab, has just handed over."""
        opened = other.last("open")
        self.scene = self.scene if opened.get("adds") else None
        carried = {"text": opened.get("text")}
        return self._ask(edits=opened["fields"], action=opened.get("action"), carried=carried)

    def upload(self, field, data, filename="upload.txt"):
        return self.edit(**{field: self.library.keep("file", filename, data, len(data))})

    def text(self, slot):
        """A slot as it reads."""
        return html.unescape(re.sub(r"<[^>]*>", "", self.html[slot])).strip()

    def last(self, key):
        return next(patch[key] for patch in reversed(self.patches) if key in patch)

    def downloaded(self):
        return base64.b64decode(self.last("download")["base64"])

    def _ask(self, **asked):
        self.patches, self.problem = [], None
        page = self.page(self._apply)
        PANELS[self.tab].answer(page, Asked(**json.loads(json.dumps({"scene": self.scene, **asked}))))
        page.flush()
        return self

    def _apply(self, patch):
        patch = json.loads(json.dumps(patch, allow_nan=False))
        self.patches.append(patch)
        declared = PANELS[self.tab].facts
        assert not declared or patch.get("facts", {}).keys() <= declared.keys()
        self.scene = patch.get("scene", self.scene)
        self.problem = patch.get("problem", {}).get("text", self.problem)
        self.html |= {slot: "".join(content) for slot, content in patch.get("html", {}).items()}
        for key in ("charts", "facts", "flags", "chunks"):
            getattr(self, key).update(patch.get(key, {}))
        self.shown = {part: drawn for part, drawn in (self.shown | patch.get("shown", {})).items() if drawn}
        for slot, count in self.chunks.items():
            self.html[slot] = "".join(self.html[f"{slot}/{n}"] for n in range(count))
