"""Text files as people have them: any common encoding and any line ends give the same text."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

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
    "gb18030": "GBK",
    "big5hkscs": "Big5",
    "cp949": "EUC-KR",
    **{f"cp{number}": f"Windows-{number}" for number in range(1250, 1259)},
    "koi8-r": "KOI8-R",
}
"""What the page offers: Python's codec, and the name that people know it or its subset by."""
_SUPERSETS = {codecs.lookup(name).name: codec for codec, name in ENCODINGS.items()} | {"utf-8-sig": "utf-8"}
_COMMON = ("cp932", "euc_jis_2004", "utf-8", "cp1252", "gb18030", "big5hkscs", "cp949", "cp1250", "cp1251")
_LEAST_CONFIDENCE = 0.1
"""Below it, the user is asked."""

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
_CONTEXT_BYTES, _SAMPLE_BYTES = 256, 20_000
"""The sample starts so far before the first byte beyond ASCII, and has so much in all."""
_LONG_ASCII = re.compile(rb"([\s -~]{20})(?:[\s -~]{2})+([\s -~]{20})")
"""Its middle is left out of the sample: in pairs, since kana in UTF-16 and ISO-2022-JP look like ASCII."""
_BEYOND_ASCII = re.compile(rb"[\0\x80-\xff]|\x1b\$")
"""UTF-16 has NULs, and ISO-2022-JP switches to kanji with ESC $."""


class Decoded(NamedTuple):
    text: str
    """With no BOM, and with `\\n` for every line end."""
    encoding: str
    """Python's codec."""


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
        raise too_large(path, MOST_BYTES)
    return data


def too_large(path: str | os.PathLike[str], most_bytes: int) -> Problem:
    limit = most_bytes // MB
    return Problem("file_too_large", f"{path} is larger than {limit} MB", file=path, limit=limit)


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


def is_gzip(name: str) -> bool:
    return name.lower().endswith(".gz")


@contextmanager
def unpacked(file: BinaryIO, name: str) -> Iterator[BinaryIO]:
    """`file` itself, unless its name says gzip. That is unpacked only as far as it is read."""
    try:
        yield cast(BinaryIO, gzip.GzipFile(fileobj=file, mode="rb")) if is_gzip(name) else file
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Problem("bad_gzip", f"{name} is not gzip, or is damaged", file=name) from None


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
                start = max(0, beyond.start() - _CONTEXT_BYTES) // 2 * 2  # UTF-16 is in pairs of bytes.
                self.encoding, self._settled = _detect(chunk[start:] + following, self.name), True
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
            called = known_as(self.encoding)
            message = f"{self.name} is cut off inside its last character, on line {self._line:,} ({called})"
            raise Problem("cut_file", message, file=self.name, line=self._line, encoding=called)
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
        byte, called = f"{error.object[error.start]:02X}", known_as(self.encoding)
        return Problem(
            "bad_byte",
            f"{self.name} is not {called} on line {line:,}: byte {position:,} of the file is {byte}. "
            "Mend it there, or give the encoding if it is another",
            file=self.name,
            encoding=called,
            line=line,
            position=position,
            byte=byte,
        )


def check_encoding(encoding: str) -> str:
    """Python's codec for `encoding`. As in a browser, Shift_JIS is cp932, which also has ① and 髙."""
    try:
        "a".encode(encoding)  # Unlike a look-up, this refuses codecs that are not for text, such as base64.
    except (LookupError, TypeError, ValueError):
        message = f"{encoding!r} is not an encoding; try one of {', '.join(map(known_as, _COMMON))}"
        raise Problem("bad_value", message, name="encoding", value=encoding) from None
    name = codecs.lookup(encoding).name
    return _SUPERSETS.get(name, name)


def known_as(codec: str) -> str:
    return ENCODINGS.get(codec, codec.upper())


def readings(data: bytes) -> dict[str, str]:
    """By codec, the first line beyond ASCII in each common encoding that it is valid in, Japanese first."""
    if not (beyond := re.search(rb"[\x80-\xff]", data)):
        return {}
    start = beyond.start()
    before, after = data[max(0, start - 15) : start], data[start : start + 45]
    line, by_text = re.split(rb"[\r\n]", before)[-1] + after.splitlines()[0], dict[str, str]()
    for codec in _COMMON:
        with suppress(UnicodeError):  # An incremental decoder does not mind a cut last character.
            by_text.setdefault(codecs.getincrementaldecoder(codec)().decode(line), codec)
    return {codec: text for text, codec in by_text.items()}


def _check_format(start: bytes, name: str) -> None:
    for signature, kind in _FORMATS.items():
        if start.startswith(signature):
            message = f"{name} is not text but {kind}: unpack it, or save it as plain text"
            raise Problem("other_format", message, file=name, format=kind)


def _not_text(name: str, line: int) -> Problem:
    return Problem("binary_file", f"{name} is not text: line {line:,} has a NUL byte", file=name, line=line)


def _detect(sample: bytes, name: str) -> str:
    guess = chardet.detect(
        _LONG_ASCII.sub(rb"\1\2", sample),  # Plain English would pass for evidence of a Western encoding.
        max_bytes=_SAMPLE_BYTES,
        prefer_superset=True,
        compat_names=False,
        exclude_encodings=["shift_jis_2004", "mac-latin2"],  # They read Windows' \ as ¥, and its ’ as í.
        no_match_encoding=None,
    )
    if guess["confidence"] >= _LEAST_CONFIDENCE:
        return check_encoding(guess["encoding"] or "utf-8")  # Binary data has none, and fails as UTF-8.
    read_as = {known_as(codec): line for codec, line in readings(sample).items()}
    message = f"the encoding of {name} is in doubt. Give the one that is legible, or save the file as UTF-8"
    problem = Problem("doubtful_encoding", message, file=name, readings=read_as)
    for encoding, line in read_as.items():
        problem.add_note(f"{encoding}: {line!r}")
    raise problem
