"""A stand-in for the Hugging Face hub, on loopback."""

import hashlib
import json
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from huggingface_hub import constants, hf_api

from tests.browser.driving import free_port


class MockHub(ThreadingHTTPServer):
    """Serves one folder's files under any name, and points the hub client at itself."""

    def __init__(self, folder, cache, monkeypatch):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.commits = {"0" * 40: {path.name: path.read_bytes() for path in folder.iterdir()}}
        self.refusals = {}  # A repository, and the status of every answer about it.
        self.failures = {"HEAD": [], "GET": []}  # The statuses of the next answers about files.
        self.cut = False  # Weights stop halfway.
        self.mirror = False  # A 404 does not say what is missing.
        self.asked = []
        self._monkeypatch = monkeypatch
        self.point_at(self.server_port)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        without_waits = SimpleNamespace(**vars(time) | {"sleep": lambda _: None})
        monkeypatch.setattr("huggingface_hub.utils._http.time", without_waits)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def files(self):
        """Of the newest commit."""
        return [*self.commits.values()][-1]

    def commit(self, changes):
        self.commits[str(len(self.commits)) * 40] = self.files | changes

    def point_at(self, port):
        url = f"http://127.0.0.1:{port}"
        self._monkeypatch.setattr(constants, "ENDPOINT", url)
        self._monkeypatch.setattr(hf_api.api, "endpoint", url)
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        self._monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    def unplug(self):
        self.point_at(free_port())

    def __exit__(self, *error):
        self.shutdown()
        super().__exit__(*error)


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        repository, _, rest = self.path[1:].partition("/resolve/")
        revision, _, filename = rest.partition("/")
        commit = [*hub.commits][-1] if revision == "main" else revision
        hub.asked.append(repository)
        status, code = self._status(repository, commit, filename)
        data = hub.commits[commit][filename] if status == 200 else b""
        self.send_response(status)
        if status == 404 and not hub.mirror:
            self.send_header("X-Error-Code", code)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha1(data).hexdigest())
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def do_GET(self):
        if asked := re.match(r"/api/models/(.+?)(?:/(revision|tree)/(\w+))?(?:\?|$)", self.path):
            self._describe(*asked.groups())
            return
        data = self.do_HEAD()
        cut = self.server.cut and self.path.endswith("safetensors")
        self.wfile.write(data[: len(data) // 2] if cut else data)

    def _describe(self, repository, kind, revision):
        hub = self.server
        hub.asked.append(repository)
        commit = [*hub.commits][-1] if revision in (None, "main") else revision
        files = hub.commits.get(commit, {})
        tree = [{"type": "file", "path": name, "size": len(files[name]), "oid": "0" * 40} for name in files]
        data = json.dumps(tree if kind == "tree" else {"id": repository, "sha": commit}).encode()
        self.send_response(hub.refusals.get(repository, 200 if files else 404))
        if not files:
            self.send_header("X-Error-Code", "RevisionNotFound")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def _status(self, repository, commit, filename):
        hub = self.server
        if hub.failures[self.command]:
            return hub.failures[self.command].pop(0), ""
        if repository in hub.refusals:
            return hub.refusals[repository], "RepoNotFound"
        if commit not in hub.commits:
            return 404, "RevisionNotFound"
        return (200, "") if filename in hub.commits[commit] else (404, "EntryNotFound")

    def log_message(self, *_):
        pass
