"""Several files opened at once on the Tokenizers tab."""

import pytest
from tokenizers import Tokenizer, models

SPECIAL = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"]
ANIMALS, COLOURS = [*SPECIAL, "cat", "dog"], [*SPECIAL, "red", "blue"]


def as_json(pieces):
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    return Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]")).to_str().encode()


def as_txt(pieces):
    return "\n".join(pieces).encode()


def opened(visit, files):
    visitor = visit("tokenizers", tokenizers=["built-in/bytes"])
    return visitor.edit(tokenizer_file=[visitor.library.keep("file", *file, len(file[1])) for file in files])


@pytest.mark.parametrize(
    "second", [("b.json", as_json(COLOURS)), ("a.json", as_json(COLOURS)), ("vocab.txt", as_txt(COLOURS))]
)
def test_two_tokenizers_files_get_a_message_and_neither_is_dropped_in_silence(visit, second):
    visitor = opened(visit, [("a.json", as_json(ANIMALS)), second])
    assert f"a.json and {second[0]} belong to two tokenizers" in visitor.problem
    assert visitor.scene["tokenizers"] == ["built-in/bytes"]


def test_one_tokenizer_in_two_formats_beside_other_files_of_its_folder_is_one(visit):
    files = [("generation_config.json", b"{}"), ("vocab.txt", as_txt(ANIMALS)), ("a.json", as_json(ANIMALS))]
    visitor = opened(visit, files)
    assert (visitor.problem, visitor.facts["name_2"]) == (None, "WordPiece 7 · a.json")
