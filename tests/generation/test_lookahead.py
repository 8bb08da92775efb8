import numpy as np
import pytest
import torch

from playground.generation.lookahead import completions, next_characters


def total(found):
    return sum(found.probs.values()) + found.end + found.invalid + found.unexplored


def test_the_character_after_east_is_capital(smol):
    run = smol.start("日本の首都は東")
    found = run.next_characters()
    assert run.distribution().probs[16736] == pytest.approx(0.5766, abs=1e-3)
    assert next(iter(found.probs.items())) == ("京", pytest.approx(0.571, abs=1e-3))
    assert run.choose(*found.paths["京"]).text == "日本の首都は東京"
    assert total(found) == pytest.approx(1, abs=1e-9)


def test_a_fragment_is_labelled_by_where_it_leads_once_chosen(smol):
    run = smol.start("日本の首都は東")
    found = completions(run.predictor, run.ids, b"", [16736, 26453])
    assert list(found) == [16736]  # The other is the whole character の.
    assert found[16736].probs["京"] == pytest.approx(0.571 / 0.5766, abs=2e-3)


def test_with_byte_fallback_a_character_adds_up_its_piece_and_its_bytes(tiny, tiny_folder, reference):
    def p(ids, token_id):
        logits = reference(tiny_folder)(torch.tensor([ids])).logits[0, -1, : tiny.tokenizer.vocab_size]
        return float(logits.softmax(0)[token_id])

    run, pieces = tiny.start("a"), tiny.tokenizer.vocabulary.pieces
    found = run.next_characters()
    expected = sum(
        p(run.ids, pieces.index(piece)) for piece in ("<0x20>", *(x for x in pieces if x[0] == "▁"))
    )
    assert found.probs[" "] == pytest.approx(expected, abs=1e-5)
    assert found.end == pytest.approx(sum(p(run.ids, special) for special in range(3)), abs=1e-5)

    two_bytes = next(character for character in found.probs if len(character.encode()) == 2)
    first, second = (3 + byte for byte in two_bytes.encode())
    assert found.probs[two_bytes] == pytest.approx(p(run.ids, first) * p((*run.ids, first), second), abs=1e-5)


@pytest.mark.parametrize("width", [1, 4, 32])
@pytest.mark.parametrize("pending", [b"", b"\xe9", b"\xe9\xac", b"\xf0\x9f"])
def test_characters_and_the_rest_add_up_to_one(tiny, width, pending):
    run = tiny.start("猫").choose(*(3 + byte for byte in pending))
    found = next_characters(run.predictor, run.ids, run.pending, width=width)
    assert total(found) == pytest.approx(1, abs=1e-9)
    assert all(character.encode().startswith(pending) for character in found.probs)
    assert np.all(np.diff(list(found.probs.values())) <= 0)


def test_the_space_that_a_tokenizer_adds_is_not_the_first_character(tiny):
    found = tiny.start("").next_characters()
    assert total(found) == pytest.approx(1, abs=1e-9)
    assert all(tiny.start("").choose(*path).text[0] == character for character, path in found.paths.items())


@pytest.mark.parametrize(
    ("prompt", "chosen"), [("日本", ()), ("日本", (2515,)), ("The capital of Japan is", ())], ids=str
)
def test_a_path_writes_what_it_says_and_leaves_no_character_unfinished(gpt2, prompt, chosen):
    run = gpt2.start(prompt).choose(*chosen)  # 2515 is E3 81, the start of の.
    found = run.next_characters()
    assert found.probs.keys() == found.paths.keys() == found.texts.keys()
    assert total(found) == pytest.approx(1, abs=1e-9)
    for character, path in found.paths.items():
        after = run.choose(*path)
        assert (after.text, after.pending) == (prompt + found.texts[character], b"")
        assert found.texts[character][0] == character


def test_a_character_comes_with_the_longer_token_that_writes_it(gpt2, smol):
    assert smol.start("The capital of Japan is").next_characters().texts[" "] == " Tokyo"
    assert gpt2.start("日本").next_characters().texts["の"] == "の"
