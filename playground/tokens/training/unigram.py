"""Learn Unigram's pieces with SentencePiece.

The trainer of `tokenizers` sums and prunes in hash order, so it gives another vocabulary on every run.
"""

import io
import math
import re
from collections import Counter

import sentencepiece

_RESERVED = re.compile(r"[\x00-\x1f\x7f-\x9f▅]")
"""SentencePiece learns no piece that has a control character, or its own mark for an unknown one."""


def learn_pieces(words: list[str], size: int, unknown: str) -> list[tuple[str, float]]:
    """Up to `size` pieces, each with its log probability, and at least every character of `words`."""
    characters = Counter("".join(words))
    reserved = [(c, math.log(n / characters.total())) for c, n in characters.items() if _RESERVED.match(c)]
    parts = [part for word in words for part in _RESERVED.split(word) if part]
    if not parts:
        return reserved
    file = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(parts),
        model_writer=file,
        vocab_size=max(size, len(characters)) - len(reserved) + 1,  # Its first piece is `unknown`.
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        split_by_unicode_script=False,
        unk_piece=unknown,
        bos_id=-1,
        eos_id=-1,
        num_threads=1,  # Sums depend on how the text is shared out.
        minloglevel=2,
    )
    model = sentencepiece.SentencePieceProcessor(model_proto=file.getvalue())
    learned = [(model.id_to_piece(n), model.get_score(n)) for n in range(1, len(model))]
    return sorted([*learned, *reserved], key=lambda item: (-item[1], item[0]))
