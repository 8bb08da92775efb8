"""Starting the server."""

from benchmarks.harness import Row


def measure(bench):
    """Of the one start that the other parts share. The browser opens the page as soon as the port listens."""
    yield Row("From the command until the port listens", bench.app.listened_after, unit="s")
    yield Row("From the command to the first chart, with a stored model", bench.app.ready_after, unit="s")
