"""Where a class can reach this machine."""

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import psutil

from playground.ui.host.settings import Settings, is_loopback


def lan_urls(settings: Settings, port: int) -> list[str]:
    """The likeliest first. Read from the interfaces, so it works on a network with no internet."""
    if is_loopback(settings.host):
        return []
    if settings.host != "0.0.0.0":
        return [f"http://{settings.host}:{port}/"]
    states = psutil.net_if_stats()
    addresses = [
        ipaddress.ip_address(address.address)
        for name, own in psutil.net_if_addrs().items()
        for address in own
        if address.family == socket.AF_INET and name in states and states[name].isup
    ]
    usable = [str(address) for address in addresses if not address.is_loopback and not address.is_link_local]
    # Wi-Fi is usually 192.168 or 10, and a container's bridge 172.
    usable.sort(key=lambda address: (address.startswith("172."), not address.startswith("192.168.")))
    return [f"http://{address}:{port}/" for address in usable]


def address_for_others(settings: Settings, address: str) -> str | None:
    """The page's address as others would reach it. None if it works on this computer alone."""
    with suppress(ValueError):
        if is_loopback((parts := urlsplit(address)).hostname or ""):
            return next(iter(lan_urls(settings, parts.port or 80)), None)
    return address
