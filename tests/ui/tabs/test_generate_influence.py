"""Which words led to it: the headline, and the bars beside it."""

import pytest

from tests.texts import SMOL


def test_the_headline_says_that_the_last_word_is_set_aside(visit):
    finding = visit("generate", model=SMOL, prompt="In 1945, the war", why_open=True).facts["why_finding"]
    assert finding.endswith("The last word, “war”, is set aside: without it the question is another one.")


def test_a_last_word_that_punctuation_follows_is_like_any_other(visit):
    visitor = visit("generate", model=SMOL, prompt="1, 2, 3, 4, 5, 6,", why_open=True)
    assert visitor.facts["why_word"] == "6" and "set aside" not in visitor.text("why")
    assert visitor.html["why"].count("</span>,") == 6


@pytest.mark.parametrize(("field", "prompt"), [("why_open", "大阪の次は東"), ("layers_open", "大阪の次は京")])
def test_the_bars_get_their_labels_whichever_view_looked_ahead_first(visit, field, prompt):
    visitor = visit("generate", model=SMOL, prompt="a", bars=1, temperature=0, **{field: True})
    label = visitor.edit(prompt=prompt).facts["top_token"]
    assert label.endswith(("(part)", "etc."))
