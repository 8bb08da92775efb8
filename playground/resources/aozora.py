"""Leave out Aozora Bunko's markup: `大層｜怒《おこ》って［＃「って」に傍点］` is 大層怒って.

The `aozora` package (0.5.0) renders HTML but no plain text, keeps header and footer, and has no wheels for
Linux on ARM or with glibc before 2.34.
"""

import re

_RUBY = re.compile(r"｜(?=[^｜《\n]*《)|《[^《》\n]*》")
_NOTE = re.compile(r"［＃[^［］\n]*］")
_NOTE_LINE = re.compile(rf"^(?:{_NOTE.pattern})+\n", re.MULTILINE)
_DESCRIBED = re.compile(rf"※{_NOTE.pattern}")
"""A character that Shift_JIS lacks, with a note that says which it is."""
_JIS_PLACE = re.compile(r"(?<![0-9])([12])-([0-9]{1,2})-([0-9]{1,2})(?![0-9])")
_CODE_POINT = re.compile(r"U\+([0-9A-F]{4,5})")
_RULE = re.compile(r"^-{20,}\n", re.MULTILINE)
_FOOTER = re.compile(r"^(?:底本[：:]|［＃本文終わり］)", re.MULTILINE)
_LONGEST_HEADER = 5000
_LONGEST_TITLE_LINES = 6


def has_markup(text: str) -> bool:
    return bool(_FOOTER.search(text) or _NOTE.search(text) or re.search(r"《[ぁ-ヿ]+》", text))


def work_alone(text: str) -> str:
    """A described character becomes the character, or stays ※ if its note gives no code."""
    text = _DESCRIBED.sub(lambda note: _character(note[0]), _body(text))
    text = _NOTE.sub("", _NOTE.sub("", _NOTE_LINE.sub("", text)))  # A note may quote another.
    return _RUBY.sub("", text).strip("\n") + "\n"


def _body(text: str) -> str:
    """The header is the title and author, and then, if there is markup, a key to it between two rules."""
    rules = list(_RULE.finditer(text, 0, _LONGEST_HEADER))
    has_key = len(rules) > 1 and "記号について" in text[rules[0].end() : rules[1].start()]
    last_work = max(0, text.rfind("記号について】"))  # A file may have several in a row.
    footer = _FOOTER.search(text, last_work)
    title, gap, _ = text[:_LONGEST_HEADER].partition("\n\n")
    has_title = footer and gap and title.count("\n") < _LONGEST_TITLE_LINES
    start = rules[1].end() if has_key else len(title) if has_title else 0
    end = footer.start() if footer else len(text)
    return text[start:end] if text[start:end].strip() else text[:end]


def _character(note: str) -> str:
    try:
        if point := _CODE_POINT.search(note):
            return chr(int(point[1], 16)).encode().decode()  # Encoding refuses a surrogate.
        if place := _JIS_PLACE.search(note):
            plane, row, cell = map(int, place.groups())
            return (b"\x8f" * (plane - 1) + bytes([0xA0 + row, 0xA0 + cell])).decode("euc_jis_2004")
    except ValueError:
        pass
    return "※"
