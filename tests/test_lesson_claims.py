"""What the lessons on the Sampling and Train tabs say is what the page shows."""

import pytest

from playground.ui.framework.texts import LANGUAGES
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.lessons import built_in
from tests.figures import number
from tests.visitor import Visitor

SMOL, NGRAM = "HuggingFaceTB/SmolLM2-135M", "built-in/japanese-ngram"


@pytest.fixture(params=[SMOL, NGRAM])
def classroom(request, host, monkeypatch):
    """A host with each default model in turn."""
    if request.param == NGRAM:
        return Host(Settings(models=(NGRAM,)))
    monkeypatch.setattr(Host, "default_model", SMOL)
    return host


def step(host, lesson, number, language, name=None):
    """`number` counts from 1, as the page does."""
    found = built_in()[lesson].step[number - 1]
    visitor = Visitor(host, found.tab, language, name=name).edit(**found.fields(language))
    assert visitor.problem is None
    return visitor


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_fixed_k_suits_one_shape_while_the_nucleus_grows_with_the_entropy(classroom, language):
    facts = step(classroom, "cuts", 1, language).facts
    assert facts["a_top_k_size"] == facts["b_top_k_size"] == "3"
    assert number(facts["a_top_k_mass"]) > 90 > 50 > number(facts["b_top_k_mass"])

    facts = step(classroom, "cuts", 2, language).facts
    assert facts["a_top_k_size"] == facts["b_top_k_size"] == "5"
    assert number(facts["b_entropy"]) > number(facts["a_entropy"])
    assert number(facts["b_nucleus_size"]) > 10 * number(facts["a_nucleus_size"])

    facts = step(classroom, "cuts", 3, language).facts
    assert (facts["top_k_size"], facts["nucleus_size"], facts["final_size"]) == ("2", "2", "1")
