"""The command starts on machines that are set up in unusual ways."""

import os
import sys
import time
import urllib.request

import httpx
import pytest

from playground.cli.serve import _bypass_proxy_for
from tests.browser.driving import free_port, serving

# The server listens on loopback alone, and is told that it has an address for a class.
_ON_A_LAN = """
from playground.cli import main, serve
serve.lan_urls = lambda settings, port: [f"http://192.168.0.2:{port}/"]
main()
"""


def wait_for(text, path, process):
    while text not in path.read_bytes():
        assert process.poll() is None, path.read_bytes()
        time.sleep(0.05)


@pytest.mark.parametrize("encoding", ["cp932", "cp1252"])
def test_it_starts_behind_a_proxy_and_shows_the_qr_code_in_any_encoding(tmp_path, encoding):
    proxy = f"http://127.0.0.1:{free_port()}"
    env = {"HTTP_PROXY": proxy, "NO_PROXY": "", "no_proxy": "", "PYTHONIOENCODING": encoding}
    log, command = tmp_path / "log", (sys.executable, "-c", _ON_A_LAN)
    with (
        log.open("wb") as output,
        serving("--model", "built-in/english-ngram", command=command, env=env, output=output) as server,
    ):
        wait_for(b"\x1b[7m", log, server)  # Reverse video draws the code's squares.
        assert b"Students on this network open http://192.168.0.2" in log.read_bytes()
        assert httpx.get(server.url, trust_env=False).status_code == 200


def test_only_the_apps_own_address_bypasses_the_proxy(monkeypatch):
    monkeypatch.setattr(os, "environ", {"HTTPS_PROXY": "http://proxy.test:3128", "NO_PROXY": "school.test"})
    _bypass_proxy_for("10.0.0.5")
    hosts = ("10.0.0.5", "localhost", "school.test", "huggingface.co")
    assert [urllib.request.proxy_bypass_environment(host) for host in hosts] == [True, True, True, False]
    assert urllib.request.getproxies()["https"] == "http://proxy.test:3128"
