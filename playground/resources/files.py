"""Text files as people have them: any common encoding and any line ends give the same text."""

import codecs
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import chardet

from playground.problems import Problem
from playground.resources import aozora
from playground.runtime.cache import MB

MOST_BYTES = 64 * MB
ENCODINGS = {
    "utf-8": "UTF-8",
    "cp932": "Shift_JIS",
    "euc_jis_2004": "EUC-JP",
    "iso2022_jp_2": "ISO-2022-JP",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16LE",
    "utf-16-be": "UTF-16BE",
    "utf-32": "UTF-32",
    "cp1252": "Windows-1252",
    "cp1251": "Windows-1251",
    "gb18030": "GBK",
    "big5hkscs": "Big5",
    "cp949": "EUC-KR",
}
"""What a guess is chosen from: Python's codec, and the name that people know it or its subset by."""
_SUPERSETS = {codecs.lookup(known_as).name: codec for codec, known_as in ENCODINGS.items()}

_FORMATS = {
    b"%PDF-": "PDF",
    b"{\\rtf": "RTF",
    b"%!PS": "PostScript",
    b"PK\x03\x04": "ZIP / Office (docx, xlsx, pptx)",
    b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1": "Office (doc, xls, ppt)",
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "Zstandard",
    b"PAR1\x15": "Parquet",
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
}
"""How files start that people take for text. The first three would pass for it."""
_CHUNK_BYTES = MB // 4
_CONTEXT_BYTES = 2048
"""How much of the ASCII before the first other byte is shown to chardet."""
_BEYOND_ASCII = re.compile(rb"[\0\x80-\xff]|\x1b\$")
"""UTF-16 has NULs, and ISO-2022-JP switches to kanji with ESC $."""
_RUN_BEYOND_ASCII = re.compile(rb"(?:[\x80-\xff][@-~]?){3,}")
"""The second byte of a Shift_JIS character may be an ASCII one."""
_CONVINCING = ((chardet.MINIMUM_THRESHOLD, 1.5), (0.05, 50))
"""A confidence, and how many times the runner-up's it must then be. A short text scores low in all."""
_CONVINCING_SHIFT_JIS = (*_CONVINCING, (0.05, 3))
"""Little else is valid Shift_JIS, while nearly anything is valid Windows-1252."""


class Decoded(NamedTuple):
    text: str
    """With no BOM, and with `\\n` for every line end."""
    encoding: str
    """The one that was given, or else a key of `ENCODINGS`."""


def read_text(
    path: str | os.PathLike[str], *, encoding: str | None = None, strip_aozora: bool = False
) -> str:
    """Read a text file. Without `encoding` it is guessed, and a doubtful guess raises `Problem`.

    `strip_aozora` leaves out Aozora Bunko's ruby, notes, header and footer.
    """
    text = decode_text(read_bytes(path), os.fspath(path), encoding).text
    return aozora.work_alone(text) if strip_aozora else text


def decode_text(data: bytes, name: str, encoding: str | None = None) -> Decoded:
    """The text of the file `name`, whose bytes are `data`."""
    stream = TextStream(io.BytesIO(data), name, encoding)
    text = "".join(stream)
    if not text or text.isspace():
        raise Problem("empty_file", f"{name} is empty", file=name)
    return Decoded(text, stream.encoding)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    with opened(path) as file:
        data = file.read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        limit = MOST_BYTES // MB
        raise Problem("file_too_large", f"{path} is larger than {limit} MB", file=path, limit=limit)
    return data


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    with reading(path), Path(path).expanduser().open("rb") as file:
        yield file


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[None]:
    """What the system refuses becomes a `Problem` that names the file."""
    try:
        yield
    except OSError as error:
        raise Problem("unreadable_file", f"{path} cannot be read: {error.strerror}", file=path) from error


class TextStream:
    """A file's text, a piece at a time. The encoding is guessed where the file stops being ASCII."""

    def __init__(self, file: BinaryIO, name: str, encoding: str | None = None) -> None:
        self.name = name
        self.encoding = "utf-8" if encoding is None else check_encoding(encoding)
        self.bytes_read = 0
        self._file = file
        self._settled = encoding is not None
        self._decoder = codecs.getincrementaldecoder(self.encoding)()
        self._line_ends = io.IncrementalNewlineDecoder(None, translate=True)
        self._line = 1

    def __iter__(self) -> Iterator[str]:
        chunk = self._file.read(_CHUNK_BYTES)
        _check_format(chunk, self.name)
        while chunk:
            following = self._file.read(_CHUNK_BYTES)
            if not self._settled and (beyond := _BEYOND_ASCII.search(chunk)):
                sample = chunk[max(0, beyond.start() - _CONTEXT_BYTES) :] + following
                line = self._line + chunk.count(b"\n", 0, beyond.start())
                self.encoding, self._settled = _guess(sample, self.name, line), True
                self._decoder = codecs.getincrementaldecoder(self.encoding)()
            is_first = self.bytes_read == 0
            text = self._decode(chunk, is_last=not following)
            yield text.removeprefix("\ufeff") if is_first else text
            chunk = following

    def _decode(self, chunk: bytes, is_last: bool) -> str:
        self.bytes_read += len(chunk)
        try:
            text = self._line_ends.decode(self._decoder.decode(chunk), final=is_last)
        except UnicodeError as error:
            raise self._bad_byte(error) from None
        if "\0" in text:
            raise _not_text(self.name, self._line + text.count("\n", 0, text.index("\0")))
        self._line += text.count("\n")
        if is_last and self._decoder.getstate()[0]:
            known_as = ENCODINGS.get(self.encoding, self.encoding)
            message = f"{self.name} is cut off inside its last character, on line {self._line:,} ({known_as})"
            raise Problem("cut_file", message, file=self.name, line=self._line, encoding=known_as)
        return text

    def _bad_byte(self, error: UnicodeError) -> Problem:
        if not isinstance(error, UnicodeDecodeError):  # UTF-16 or UTF-32 without its BOM.
            message = f"{self.name} is not {self.encoding}: {error}"
            return Problem("bad_value", message, name="encoding", value=self.encoding)
        if b"\0" in error.object and not error.encoding.startswith(("utf-16", "utf-32")):
            return _not_text(self.name, self._line + error.object.partition(b"\0")[0].count(b"\n"))
        before = error.object[: error.start].decode(error.encoding, "ignore")
        line = self._line + self._line_ends.decode(before, final=True).count("\n")
        position = self.bytes_read - len(error.object) + error.start + 1
        byte, known_as = f"{error.object[error.start]:02X}", ENCODINGS.get(self.encoding, self.encoding)
        return Problem(
            "bad_byte",
            f"{self.name} is not {known_as} on line {line:,}: byte {position:,} of the file is {byte}. "
            "Mend it there, or give the encoding if it is another",
            file=self.name,
            encoding=known_as,
            line=line,
            position=position,
            byte=byte,
        )


def check_encoding(encoding: str) -> str:
    """Python's codec for `encoding`. As in a browser, Shift_JIS is cp932, which also has ① and 髙."""
    try:
        "a".encode(encoding)  # Unlike a look-up, this refuses codecs that are not for text, such as base64.
    except (LookupError, TypeError, ValueError):
        message = f"{encoding!r} is not an encoding; try one of {', '.join(ENCODINGS)}"
        raise Problem("bad_value", message, name="encoding", value=encoding) from None
    name = codecs.lookup(encoding).name
    return _SUPERSETS.get(name, name)


def _check_format(start: bytes, name: str) -> None:
    for signature, kind in _FORMATS.items():
        if start.startswith(signature):
            message = f"{name} is not text but {kind}: unpack it, or save it as plain text"
            raise Problem("other_format", message, file=name, format=kind)


def _not_text(name: str, line: int) -> Problem:
    return Problem("binary_file", f"{name} is not text: line {line:,} has a NUL byte", file=name, line=line)


def _guess(sample: bytes, name: str, line: int) -> str:
    """`line` is the first that is not ASCII. What nothing fits is read as UTF-8, to find where it fails."""
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        prefer_superset=True,
        compat_names=False,
        include_encodings=[*ENCODINGS, "utf-8-sig"],
        no_match_encoding=None,
    )
    names = [guess["encoding"] for guess in guesses if guess["encoding"] in ENCODINGS]
    best, second, *_ = [guess["confidence"] for guess in guesses] + [0.0]
    if not names or (best < 1 and _is_mostly_utf8(sample)):
        return "utf-8"
    if names[0] == "cp1252" and (words := _words_of_another_script(sample)) not in (b"", sample):
        return _guess(words, name, line)  # The English around them would outweigh them.
    convincing = _CONVINCING_SHIFT_JIS if names[0] == "cp932" else _CONVINCING
    if any(best >= least and best >= lead * second for least, lead in convincing):
        return names[0]
    likely = names[:3]
    described = " or ".join(f"{codec} ({ENCODINGS[codec]})" for codec in likely)
    raise Problem(
        "doubtful_encoding",
        f"the encoding of {name} is in doubt from line {line:,}, and may be {described}. "
        "Give the encoding, or save the file as UTF-8",
        file=name,
        line=line,
        likely=", ".join(ENCODINGS[codec] for codec in likely),
        codecs=likely,
    )


def _words_of_another_script(sample: bytes) -> bytes:
    """Western text has its bytes beyond ASCII one or two at a time, and other scripts have them in runs."""
    words = b" ".join(run for run in _RUN_BEYOND_ASCII.findall(sample) if len(set(run)) > 2)
    in_words, in_all = (len(data.translate(None, bytes(range(128)))) for data in (words, sample))
    return words if in_words > in_all / 2 else b""


def _is_mostly_utf8(sample: bytes) -> bool:
    """One stray byte makes chardet rule UTF-8 out, and it would then read every ’ as â€™."""
    text = sample.decode(errors="replace")
    broken = text.count("\ufffd")
    whole = len(text) - len(text.encode("ascii", "ignore")) - broken
    return whole >= max(broken, 1)
