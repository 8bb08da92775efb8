"""What the host decides."""

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Settings:
    models: tuple[str, ...] = ()
    """If any are named, only these are offered, and the first is the default."""
    tokenizers: tuple[str, ...] = ()
    """Offered besides the catalogue's."""
    lessons: tuple[str, ...] = ()
    """The paths of lesson files that every visitor is offered."""
    host: str = "127.0.0.1"
    port: int | None = None
    share: bool = False
    device: str | None = None
    """Where transformers run. By default on CUDA if it works, and otherwise on the CPU."""
    window: int = 1024
    cache_mb: int = 160
    """For each loaded model's past contexts."""
    memory_mb: int = 4096
    """For all loaded models with their caches."""

    @property
    def public(self) -> bool:
        """Others can reach the server."""
        return self.share or not is_loopback(self.host)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def on_zero_gpu(environment: Mapping[str, str]) -> bool:
    """Whether this is a ZeroGPU Space, where torch claims to have CUDA but may use it only when lent one."""
    return environment.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")
