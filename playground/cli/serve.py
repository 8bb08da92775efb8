"""Serve the page. Each flag has an environment variable too, since a Space has no command line."""

import argparse
import os
import re
import sys
import urllib.request
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import segno

from playground.cli.terminal import writes_unicode
from playground.problems import Problem, check_whole
from playground.resources import hub
from playground.resources.catalogue import BUILT_IN
from playground.runtime.cores import limit_library_threads
from playground.runtime.loader import in_background
from playground.runtime.memory import exempt_from_collection, keep_tidy, limit_heaps
from playground.ui.host.host import Host
from playground.ui.host.lan import lan_urls
from playground.ui.host.settings import Settings, on_zero_gpu

_CLASS_CACHE_MB = 1024
_FLAGS: dict[str, dict[str, Any]] = {
    "model": {
        "action": "append",
        "help": "a hub name or folder to offer; repeatable; the first is the default",
    },
    "tokenizer": {"action": "append", "help": "a tokenizer to offer besides the catalogue's; repeatable"},
    "lesson": {"action": "append", "help": "a lesson file to offer to every visitor; repeatable"},
    "host": {"help": "the address to listen on (127.0.0.1)"},
    "port": {"type": int, "help": "the port to listen on (the first free one from 7860)"},
    "lan": {
        "action": "store_true",
        "help": "serve a class on the local network, and show the address and its QR code",
    },
    "share": {"action": "store_true", "help": "also get a temporary public link from Gradio"},
    "download": {"action": "store_true", "help": "download all that a lesson needs, and exit"},
    "device": {"help": "cpu, cuda, cuda:N or mps (CUDA if it works, or else the CPU)"},
    "window": {"type": int, "help": f"the most tokens that a model reads at once ({Settings.window})"},
    "cache-mb": {
        "type": int,
        "help": f"each model's cache ({Settings.cache_mb}; {_CLASS_CACHE_MB} when others can connect)",
    },
    "memory-mb": {"type": int, "help": f"for all loaded models and their caches ({Settings.memory_mb})"},
}


def parse(arguments: Sequence[str], environment: Mapping[str, str]) -> tuple[Settings, bool]:
    """The settings, and whether only to download."""
    parser = argparse.ArgumentParser(
        prog="token-playground",
        usage="%(prog)s [options]\n       %(prog)s compare --help\n       %(prog)s tokenize --help",
        description="See how a language model reads and writes. With no command, this serves the page.",
        epilog="Each flag can be set as TOKEN_PLAYGROUND_<FLAG>, such as TOKEN_PLAYGROUND_MODEL=a,b.",
    )
    for flag, options in _FLAGS.items():
        parser.add_argument(f"--{flag}", **options)
    typed = vars(parser.parse_args(arguments))
    inherited = vars(parser.parse_args(_as_arguments(environment)))
    given = {
        name: inherited[name] if value is None or value is False else value for name, value in typed.items()
    }

    numbers = {
        name: given[name] for name in ("port", "window", "cache_mb", "memory_mb") if given[name] is not None
    }
    try:
        for name, value in numbers.items():
            low, high = 4 if name == "window" else 1, 65535 if name == "port" else 2**24
            check_whole(f"--{name.replace('_', '-')}", value, low, high)
    except Problem as problem:
        parser.error(str(problem))
    if given["device"] and not re.fullmatch(r"cpu|mps|cuda(:\d+)?", given["device"]):
        parser.error(f"--device must be cpu, cuda, cuda:N or mps, not {given['device']!r}")
    everywhere = given["lan"] or "SPACE_ID" in environment
    settings = Settings(
        models=tuple(given["model"] or ()),
        tokenizers=tuple(given["tokenizer"] or ()),
        lessons=tuple(given["lesson"] or ()),
        host=given["host"] or ("0.0.0.0" if everywhere else Settings.host),
        share=given["share"],
        device="cpu" if on_zero_gpu(environment) else given["device"],
        **numbers,
    )
    if settings.public and "cache_mb" not in numbers:
        settings = replace(settings, cache_mb=_CLASS_CACHE_MB)
    return settings, given["download"]


def _as_arguments(environment: Mapping[str, str]) -> list[str]:
    arguments = []
    for flag, options in _FLAGS.items():
        value = environment.get(f"TOKEN_PLAYGROUND_{flag.upper().replace('-', '_')}", "").strip()
        if options.get("action") == "store_true":
            if value.lower() not in ("", "0", "false", "no", "off"):
                arguments.append(f"--{flag}")
        else:
            arguments += [f"--{flag}={part.strip()}" for part in value.split(",") if part.strip()]
    return arguments


def main() -> None:
    settings, only_download = parse(sys.argv[1:], os.environ)
    os.environ.update(GRADIO_ANALYTICS_ENABLED="False")
    _bypass_proxy_for(settings.host)
    allow_a_socket_for_each_student()
    limit_library_threads()
    limit_heaps()
    sys.setswitchinterval(0.001)  # A quick request then waits 1 ms, not 5, for a busy thread to let it run.
    host = Host(settings)
    if settings.lessons:
        _check_lessons(host)
    if only_download:
        sys.exit(_download(host))

    with exempt_from_collection():
        from playground.ui.server.app import launch  # Gradio takes seconds to import, and --help should not.

        try:
            app = launch(host)
        except OSError as error:
            sys.exit(f"Cannot listen on {settings.host}: {error}")
    host.warm_up()
    in_background(keep_tidy)
    if "SPACE_ID" not in os.environ and (urls := lan_urls(settings, app.server_port or 0)):
        print(f"\nStudents on this network open {' or '.join(urls)}")
        # The compact form is drawn with block characters, which cp932 and cp1252 lack.
        segno.make_qr(urls[0]).terminal(compact=writes_unicode())
        sys.stdout.flush()
    app.block_thread()


def _check_lessons(host: Host) -> None:
    """A file that cannot be opened stops the start. Other faults are printed."""
    from playground.ui.lessons import check_hosted  # It imports the tabs, and --help should not.

    try:
        for fault in check_hosted(host):
            print(fault, file=sys.stderr)
    except Problem as problem:
        sys.exit(str(problem))


def allow_a_socket_for_each_student() -> None:
    """A process starts with room for 256 open files on macOS, and often 1,024 on Linux."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))


def _bypass_proxy_for(host: str) -> None:
    """Gradio starts by calling its own server, which a proxy cannot reach. Downloads still use the proxy."""
    # Any such variable hides the proxies that are set in Windows or macOS itself, so those are copied too.
    if proxies := urllib.request.getproxies():
        proxies["no"] = ",".join(
            filter(None, [proxies.get("no"), "localhost", "127.0.0.1", host.strip("[]")])
        )
        os.environ.update({f"{scheme}_proxy": address for scheme, address in proxies.items()})


def _download(host: Host) -> int:
    """Fails if a model or tokenizer that the host named cannot be had, or if any is damaged."""
    failures = host.download()
    for problem in failures.values():
        print(f"Not downloaded: {problem}", file=sys.stderr)
    named = {*host.settings.models, *host.settings.tokenizers}
    if any(name in named or hub.is_damage(problem) for name, problem in failures.items()):
        return 1
    offered = dict.fromkeys([*host.models(trusted=False), *host.tokenizers(trusted=False)])
    ready = [name for name in offered if not name.startswith(BUILT_IN) and name not in failures]
    print("Ready without a network:", *ready, sep="\n  ")
    return 0
