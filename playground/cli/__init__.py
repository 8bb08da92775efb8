"""The command line."""


def main() -> None:
    from playground.cli import serve

    serve.main()
