import pytest

LONG = "a red hat ok ... 日本の首都は東京 猫が犬の鬱 " * 7


@pytest.mark.parametrize(
    ("text", "bits", "per_byte"),
    [("犬が人をかんだ", 73.581, 3.5039), ("The dog bit the man.", 38.333, 1.9166)],
)
def test_gpt2_gives_the_known_scores(gpt2, text, bits, per_byte):
    score = gpt2.score(text)
    assert score.total_bits == pytest.approx(bits, abs=1e-3)
    assert score.bits_per_byte == pytest.approx(per_byte, abs=1e-4)


@pytest.mark.parametrize("text", ["", "\x04"])
def test_a_text_without_tokens_is_refused_with_the_cause(smol, text):
    with pytest.raises(ValueError, match="drops all" if text else "empty"):
        smol.score(text)


def test_every_token_has_the_probability_that_a_run_gives_it_across_the_sliding_window(tiny):
    score = tiny.score(LONG)
    assert score.count > 2 * tiny.predictor.window
    run = tiny.start("")
    for index, token_id in enumerate(score.tokens.ids):
        shown = run.distribution()
        assert score.probs[index] == pytest.approx(shown.probs[token_id], rel=1e-3)
        assert score.entropy[index] == pytest.approx(shown.entropy_bits, abs=1e-3)
        run = run.choose(token_id)
