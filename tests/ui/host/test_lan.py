"""The address in a QR code, on a machine whose adapters and routes are all mocks."""

import socket
from types import SimpleNamespace
from unittest.mock import MagicMock

import gradio as gr
import pytest

from playground.ui.host import lan
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.server.app import launch
from tests.visitor import Visitor

ADAPTERS = {
    "lo": "127.0.0.1",
    "vboxnet0": "192.168.56.1",
    "tailscale0": "100.101.102.103",
    "wifi": "172.20.4.9",
    "unplugged": "192.168.9.9",
}
WIFI, VIRTUAL_BOX, TAILSCALE = (
    f"http://{ADAPTERS[name]}:7860/" for name in ("wifi", "vboxnet0", "tailscale0")
)
HERE = "http://127.0.0.1:7860/"


@pytest.fixture(autouse=True)
def probe(monkeypatch):
    """The socket that asks for the route."""
    opener = MagicMock()
    opener.return_value.__exit__.return_value = False
    probe = opener.return_value.__enter__.return_value
    probe.getsockname.return_value, probe.opener = (ADAPTERS["wifi"], 50_000), opener
    own = {name: [SimpleNamespace(family=socket.AF_INET, address=ip)] for name, ip in ADAPTERS.items()}
    states = {name: SimpleNamespace(isup=name != "unplugged") for name in ADAPTERS}
    monkeypatch.setattr(lan, "socket", SimpleNamespace(**vars(socket) | {"socket": opener}))
    monkeypatch.setattr(lan, "psutil", SimpleNamespace(net_if_addrs=lambda: own, net_if_stats=lambda: states))
    return probe


def host_with(tunnel=None, **settings):
    host = Host(Settings(models=("built-in/english-ngram",), **settings))
    host.tunnel = tunnel
    return host


@pytest.mark.parametrize("page", [HERE, "http://localhost:7860/", "http://0.0.0.0:7860/"])
def test_the_default_routes_address_is_first_and_finding_it_sends_nothing(probe, page):
    assert lan.addresses_for_others(host_with(host="0.0.0.0"), page) == [WIFI, VIRTUAL_BOX, TAILSCALE]
    probe.opener.assert_called_once_with(socket.AF_INET, socket.SOCK_DGRAM)
    assert [name for name, _, _ in probe.method_calls] == ["connect", "getsockname"]


def test_a_network_with_no_router_still_has_its_addresses(probe):
    probe.connect.side_effect = OSError("Network is unreachable")
    assert set(lan.lan_urls(Settings(host="0.0.0.0"), 7860)) == {WIFI, VIRTUAL_BOX, TAILSCALE}


def test_the_tunnel_is_first():
    tunnel = "https://tunnel.test"
    assert lan.addresses_for_others(host_with(tunnel, share=True), HERE) == [f"{tunnel}/"]
    assert lan.addresses_for_others(host_with(tunnel, host="0.0.0.0"), HERE)[:2] == [f"{tunnel}/", WIFI]


def test_the_server_learns_its_tunnels_address(monkeypatch):
    def start_nothing(app, **options):
        app.share_url = "https://tunnel.test"

    monkeypatch.setattr(gr.Blocks, "launch", start_nothing)
    launch(host := host_with(share=True))
    assert lan.addresses_for_others(host, HERE) == ["https://tunnel.test/"]


def test_a_page_that_others_can_already_reach_keeps_its_address():
    page = "https://class.test/playground/"
    assert lan.addresses_for_others(host_with("https://tunnel.test", host="0.0.0.0"), page, WIFI) == [page]


@pytest.mark.parametrize(
    ("chosen", "first"), [("", WIFI), (TAILSCALE, TAILSCALE), ("http://other.test/", WIFI)]
)
def test_a_link_takes_the_chosen_address_and_offers_the_others(chosen, first):
    shared = {"tab": "generate", "scene": {}, "address": HERE, "chosen": chosen}
    dialog = Visitor(host_with(host="0.0.0.0"), "share", trusted=False).act("make", shared).html["link"]
    assert f'value="{first}#v1.' in dialog
    assert all(
        (f'data-address="{url}"' in dialog) == (url != first) for url in (WIFI, VIRTUAL_BOX, TAILSCALE)
    )
