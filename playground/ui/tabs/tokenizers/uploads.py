"""From uploaded files to a tokenizer that a visitor keeps. Equal files are loaded, and held, once."""

from collections.abc import Sequence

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
    shared = page.library.host.store.shared("tokenizer", identity)
    tokenizer = shared or tasks.compute(page, _load, uploads, cost="heavy", note=note)
    return page.library.keep("tokenizer", tokenizer.name, tokenizer, tokenizer.nbytes, identity)


def _load(uploads: Sequence[Item]) -> Tokenizer:
    return IsolatedTokenizer({each.title: each.value for each in uploads}, limits.STORED_BYTES_PER_VISITOR)


def _most_bytes(tokenizer: Tokenizer) -> int:
    """Counting as the library does builds the pipeline a second time."""
    is_unigram = tokenizer.algorithm.startswith("unigram")
    tree = _BYTES_PER_UNIGRAM_BYTE * sum(map(len, tokenizer.vocabulary.data)) if is_unigram else 0
    return 2 * max(tokenizer.nbytes, tree) + _SMALL
