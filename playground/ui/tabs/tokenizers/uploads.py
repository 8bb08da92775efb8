"""From uploaded files to a tokenizer that a visitor keeps. Equal files are loaded, and held, once."""

from collections.abc import Sequence
from weakref import WeakValueDictionary

from playground.runtime.cache import MB
from playground.runtime.fingerprint import fingerprint
from playground.runtime.store import Item
from playground.tokens.isolated import IsolatedTokenizer
from playground.tokens.loading import tokenizer_from_files, two_tokenizers
from playground.tokens.tokenizer import Tokenizer
from playground.ui.framework import tasks
from playground.ui.framework.page import Page
from playground.ui.host import limits

_SMALL = MB // 4
"""Files of up to so many bytes load in a moment, and are not worth a process."""
_BYTES_PER_UNIGRAM_BYTE = 400
"""Unigram searches a tree that has, at worst, a node for each byte of each piece."""
_LOADED: WeakValueDictionary[str, Tokenizer] = WeakValueDictionary()


def keep_tokenizer(page: Page, uploads: Sequence[Item]) -> str:
    """Returns its name in the store."""
    contents = {upload.title: upload.value for upload in uploads}
    if twin := next((upload.title for upload in uploads if upload.value != contents[upload.title]), None):
        raise two_tokenizers(twin, twin)
    identity = fingerprint([(upload.title, upload.identity) for upload in uploads])
    if sum(upload.nbytes for upload in uploads) <= _SMALL:
        tokenizer = tokenizer_from_files(contents)
        return page.library.keep("tokenizer", tokenizer.name, tokenizer, _most_bytes(tokenizer), identity)
    note = page.t("page.loading", name=", ".join(contents))
    tokenizer = _LOADED.get(identity) or tasks.compute(
        page, _load, identity, uploads, cost="heavy", note=note
    )
    return page.library.keep("tokenizer", tokenizer.name, tokenizer, tokenizer.nbytes, identity)


def _load(identity: str, uploads: Sequence[Item]) -> Tokenizer:
    contents = {upload.title: upload.value for upload in uploads}
    loaded = _LOADED.get(identity) or IsolatedTokenizer(contents, limits.STORED_BYTES_PER_VISITOR)
    return _LOADED.setdefault(identity, loaded)


def _most_bytes(tokenizer: Tokenizer) -> int:
    """Counting as the library does builds the pipeline a second time."""
    is_unigram = tokenizer.algorithm.startswith("unigram")
    tree = _BYTES_PER_UNIGRAM_BYTE * sum(map(len, tokenizer.vocabulary.data)) if is_unigram else 0
    return 2 * max(tokenizer.nbytes, tree) + _SMALL
