"""The command line. Each flag has an environment variable too, since a Space has no command line."""

import argparse
import os
from collections.abc import Sequence

from playground.ui.host import Host
from playground.ui.settings import Settings


def parse(arguments: Sequence[str] | None = None) -> Settings:
    parser = argparse.ArgumentParser(prog="token-playground")
    parser.add_argument("--model", action="append", default=[])
    parser.add_argument("--port", type=int)
    given = parser.parse_args(arguments)
    return Settings(models=tuple(given.model), port=given.port)


def main() -> None:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    host = Host(parse())
    from playground.ui.server import launch

    app = launch(host)
    host.warm_up()
    app.block_thread()
