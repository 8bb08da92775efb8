"""Where a class can reach this machine."""

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import psutil

from playground.ui.host.host import Host
from playground.ui.host.settings import Settings, is_loopback

_EVERY_INTERFACE = "0.0.0.0"
_NOWHERE = ("192.0.2.1", 9)
"""Reserved for documentation, so the default route alone leads there."""


def lan_urls(settings: Settings, port: int) -> list[str]:
    """The default route's first. The rest are from the interfaces, so a network with no router works too."""
    if is_loopback(settings.host):
        return []
    if settings.host != _EVERY_INTERFACE:
        return [f"http://{settings.host}:{port}/"]
    states, routed = psutil.net_if_stats(), _address_of_the_default_route()
    addresses = [
        ipaddress.ip_address(address.address)
        for name, own in psutil.net_if_addrs().items()
        for address in own
        if address.family == socket.AF_INET and name in states and states[name].isup
    ]
    usable = [str(address) for address in addresses if not address.is_loopback and not address.is_link_local]
    # Wi-Fi is usually 192.168 or 10, and a container's bridge 172.
    usable.sort(key=lambda ip: (ip != routed, ip.startswith("172."), not ip.startswith("192.168.")))
    return [f"http://{address}:{port}/" for address in usable]


def addresses_for_others(host: Host, address: str, chosen: str = "") -> list[str]:
    """Where others would reach the page at `address`: the chosen one, or else the likeliest, first.

    With none, it works on this computer alone.
    """
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.hostname == _EVERY_INTERFACE or is_loopback(parts.hostname or ""):
            tunnel = [f"{host.tunnel.rstrip('/')}/"] if host.tunnel else []
            return sorted(tunnel + lan_urls(host.settings, parts.port or 80), key=lambda url: url != chosen)
    return [address]


def _address_of_the_default_route() -> str | None:
    """Connecting a datagram socket only looks the route up: no packet is sent."""
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(_NOWHERE)
        return str(probe.getsockname()[0])
    return None
