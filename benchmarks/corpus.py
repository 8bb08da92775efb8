"""`compare` beside the library's own batch encoding: `python -m benchmarks.corpus --megabytes 100`.

Each runs as a whole process on the same JSONL, start and loading included.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
BATCH = 1000


def write_corpus(path, megabytes):
    """Japanese and English documents of 1 to 12 sentences, from the built-in corpus."""
    from playground.corpus import corpus

    rng = random.Random(0)
    languages = [
        (corpus(code).replace("\n", "").split(end), end) for code, end in (("ja", "。"), ("en", "."))
    ]
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            sentences, end = rng.choices(languages, weights=(3, 1))[0]
            text = end.join(rng.choices(sentences, k=rng.randint(1, 12))) + end
            file.write(json.dumps({"text": text}, ensure_ascii=False).encode() + b"\n")


def count_with_the_library(path, name):
    """The least that a script can do to count the tokens, with the library's fastest call."""
    if name.endswith(".model"):
        import sentencepiece

        encode = sentencepiece.SentencePieceProcessor(model_file=name).encode
    else:
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(
            name if Path(name).is_file() else hf_hub_download(name, "tokenizer.json")
        )

        def encode(texts):
            return tokenizer.encode_batch_fast(texts, add_special_tokens=False)

    tokens = 0
    with path.open(encoding="utf-8") as file:
        while texts := [json.loads(line)["text"] for line in islice(file, BATCH)]:
            tokens += sum(map(len, encode(texts)))
    print(json.dumps({"tokenizers": [{"tokens": tokens}]}))


def measure(*arguments):
    """Seconds, peak memory in MB, and the tokens counted."""
    with tempfile.TemporaryFile() as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen([sys.executable, *map(str, arguments)], cwd=ROOT, stdout=output)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, arguments)
        output.seek(0)
        return seconds, peak / 1e6, json.load(output)["tokenizers"][0]["tokens"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--tokenizer", action="append", help="a hub name, tokenizer.json or .model (GPT-2)")
    parser.add_argument("--library", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    names = given.tokenizer or ["openai-community/gpt2"]
    if given.library:
        return count_with_the_library(given.library, names[0])

    print("| Tokenizer | MB | Library | compare | Ratio | Peak memory | Against a tenth of the text |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(whole := Path(folder, "whole.jsonl"), given.megabytes)
        write_corpus(tenth := Path(folder, "tenth.jsonl"), given.megabytes / 10)
        for name in names:
            ours = ("app.py", "compare", "--tokenizer", name, "--json", "--no-progress")
            short, _, _ = measure(*ours, tenth)
            library, _, expected = measure("-m", "benchmarks.corpus", "--tokenizer", name, "--library", whole)
            seconds, peak, tokens = measure(*ours, whole)
            if tokens != expected:
                sys.exit(f"{name}: compare counts {tokens:,} tokens, and the library {expected:,}")
            print(
                f"| {name} | {given.megabytes:g} | {library:.1f} s | {seconds:.1f} s "
                f"| {seconds / library:.2f}x | {peak:.0f} MB | {seconds / short:.1f}x |",
                flush=True,
            )


if __name__ == "__main__":
    main()
