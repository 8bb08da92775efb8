"""A kind of model that the project does not know, added as the docs say and served by a host."""

import pytest

import playground as pg
from playground.cli.serve import parse
from playground.models import kinds
from playground.resources import hub
from playground.ui.host.host import Host
from tests.project import ROOT, blocks
from tests.visitor import Visitor


@pytest.fixture
def uniform(monkeypatch):
    """The docs' example, registered for one test, in which the hub must not be asked about it."""
    monkeypatch.setattr(kinds, "_KINDS", dict(kinds._KINDS))
    monkeypatch.setattr(hub, "fetch", lambda name, *_, **__: pytest.fail(f"the hub was asked for {name}"))
    names = {}
    exec(next(code for code in blocks(ROOT / "docs/engine.md", "python") if "register_model" in code), names)
    return names["Uniform"]


def test_a_host_serves_a_registered_kind_to_visitors(uniform):
    host = Host(parse(["--lan", "--model", "uniform/bytes"], {})[0])
    visitor = Visitor(host, "generate", trusted=False).edit(prompt="ab").act("step")
    assert (visitor.problem, visitor.scene["model"]) == (None, "uniform/bytes")
    assert visitor.charts["next"]
    scored = Visitor(host, "perplexity", trusted=False).edit(text="hello")
    assert float(scored.facts["perplexity"]) == pytest.approx(256, abs=0.5)


def test_a_registered_kind_needs_no_download_and_is_no_tokenizer(uniform, monkeypatch):
    monkeypatch.setattr("playground.ui.host.host.download_tokenizer", lambda name: None)
    host = Host(parse(["--lan", "--model", "uniform/bytes"], {})[0])
    assert host.download() == {}
    assert "uniform/bytes" not in host.tokenizers(trusted=True)
    for offer, name in ((host.tokenizer, "uniform/bytes"), (host.model, "uniform/other")):
        with pytest.raises(ValueError, match="does not offer"):
            offer(name, trusted=False)


def test_the_later_of_two_matching_patterns_wins(uniform):
    pg.register_model("uniform/one", lambda name: uniform("the later"))
    assert [pg.load_model(name).name for name in ("uniform/one", "uniform/two")] == [
        "the later",
        "uniform/two",
    ]
