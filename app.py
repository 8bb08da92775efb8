"""Run `python app.py`. Hugging Face Spaces does the same."""

from playground.cli import main

if __name__ == "__main__":
    main()
