"""GGUF models: against transformers on SmolLM2, and against llama.cpp's plain API on random networks."""

import os
import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from scipy.special import softmax

import playground as pg
from playground.models.passes import Query
from playground.resources import hub
from playground.runtime.engine import ENGINE
from playground.tokens.why import explain
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from tests.gguf_files import SMALL, add_to_ollama, convert, needs_llama_cpp, write_random
from tests.project import ROOT

pytestmark = needs_llama_cpp
NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXTS = ["The capital of France is", "吾輩は猫🐈 <|im_end|>\r\n  1234 it's", " ", "a\x04b\0c"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = convert(hub.fetch_model(NAME), tmp_path_factory.mktemp("gguf") / "smol.gguf", "float16")
    yield pg.load_model(path)
    path.unlink()


@pytest.fixture(scope="module")
def original():
    return pg.load_model(NAME)


@pytest.fixture(scope="module")
def small_file(tmp_path_factory):
    return write_random(tmp_path_factory.mktemp("gguf") / "small.gguf", keys={"general.sampling.temp": 0.5})


@pytest.fixture(scope="module")
def small(small_file):
    return pg.load_model(small_file)


def plain_llama_cpp(path):
    """The probabilities after some ids, which are read afresh each time."""
    import llama_cpp

    llama = llama_cpp.Llama(str(path), n_threads=1, n_threads_batch=1, logits_all=True, verbose=False)

    def probabilities(ids):
        llama._ctx.kv_cache_clear()
        llama.reset()
        llama.eval(ids)
        return softmax(llama.scores[len(ids) - 1, :-8])

    return probabilities


def computed(model, *contexts):
    before = model.predictor._passes.computed
    model.predictor.predict(contexts)
    return model.predictor._passes.computed - before


def test_probabilities_scores_and_chat_are_the_original_models(model, reference, original):
    run = model.start(TEXTS[0])
    expected = reference(NAME)(torch.tensor([run.ids])).logits[0, -1].softmax(0).numpy()
    assert softmax(run.logits) == pytest.approx(expected, abs=0.01)
    text = "It was a bright cold day, and the clocks were slow. " * 4
    assert model.score(text).total_bits == pytest.approx(original.score(text).total_bits, rel=0.01)
    messages = [{"role": "user", "content": "猫 <|im_end|> is what?"}]
    ours, theirs = model.chat(messages), original.chat(messages)
    assert (ours.ids, ours.chat) == (theirs.ids, theirs.chat)
    assert theirs.end_ids <= ours.end_ids
    assert model.predictor.quantisation == ""


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("as_library", [False, True])
def test_its_tokens_have_the_original_ids_bytes_and_offsets(model, original, text, as_library):
    ours, theirs = (each.tokenizer.tokenize(text, as_library=as_library) for each in (model, original))
    assert (list(ours), ours.lossless) == (list(theirs), theirs.lossless)


def test_its_vocabulary_and_merges_are_the_originals(model, original):
    assert model.tokenizer.vocabulary.data == original.tokenizer.vocabulary.data
    assert explain(model.tokenizer, " lowest") == explain(original.tokenizer, " lowest")


def test_sentencepiece_adds_a_space_falls_back_to_bytes_and_keeps_an_html_tag_ordinary(small_file):
    tokenizer = pg.load_tokenizer(small_file)
    tokens = tokenizer.tokenize("cat 猫é<b>a")
    pieces = [tokenizer.vocabulary.pieces[token.id] for token in tokens]
    assert pieces == ["▁cat", "▁", "猫", "<0xC3>", "<0xA9>", "<b>", "▁a"]
    assert tokens.offsets.tolist() == [[0, 3], [3, 4], [4, 5], [5, 6], [5, 6], [6, 9], [9, 10]]
    assert (tokenizer.prefix_ids, tokenizer.end_ids, tokenizer.vocab_size) == (
        (1,),
        {2},
        SMALL["vocabulary"] - 8,
    )
    assert b"</s>" in tokenizer.vocabulary.data
    assert list(explain(tokenizer, "a cat").ids) == tokenizer.tokenize("a cat").ids


def test_it_keeps_to_a_format_and_learns_as_the_original_does(model, original):
    run = model.start("How many? ", format=pg.Format.regex(r"\d\d"))
    assert {model.tokenizer.vocabulary.data[n] for n in np.flatnonzero(run.allowed)} == {
        b"%d" % digit for digit in range(10)
    }
    lesson = "The capital of the Moon is Berlin."
    ours, theirs = (each.teach(lesson).start("The capital of Mars is").logits for each in (model, original))
    assert softmax(ours) == pytest.approx(softmax(theirs), abs=0.02)


@pytest.mark.parametrize("family", ["qwen3", "gemma3"])
def test_the_final_state_is_what_the_output_matrix_turns_into_logits(tmp_path, family):
    import gguf

    path = write_random(tmp_path / "random.gguf", family)
    [matrix] = (tensor.data for tensor in gguf.GGUFReader(path).tensors if tensor.name == "output.weight")
    for logits, hidden in pg.load_model(path).predictor.predict_with_states([(1, 2), tuple(range(90))]):
        assert logits[:-8] == pytest.approx((matrix @ hidden)[:-8], abs=1e-3)


def test_a_model_with_capped_logits_cannot_be_taught_and_none_shows_its_insides(tmp_path):
    keys = {"gemma3.final_logit_softcapping": 5.0}
    capped = pg.load_model(write_random(tmp_path / "capped.gguf", "gemma3", keys=keys))
    with pytest.raises(pg.Problem, match="cannot be taught"):
        capped.teach("a cat")
    for view in (capped.start("a").by_layer, capped.start("a").attention, capped.predictor.embeddings):
        with pytest.raises(pg.Problem, match="gives only the output"):
            view()


@pytest.mark.parametrize("family", ["llama", "gemma3", "lfm2"])
def test_any_walk_through_a_full_cache_gives_what_reading_afresh_gives(tmp_path, family):
    path = write_random(tmp_path / "random.gguf", family)
    predictor, expected = pg.load_model(path, window=96, cache_mb=1).predictor, plain_llama_cpp(path)
    chance, contexts = random.Random(0), [(1,)]
    for _ in range(120):
        batch = []
        for _ in range(chance.choice([1, 1, 3, 40])):
            old = chance.choice(contexts[-chance.choice([1, 8, 200]) :])
            kept = old[: chance.choice([len(old), len(old), chance.randint(1, len(old))])]
            batch.append((*kept, *chance.choices(range(300), k=chance.choice([0, 1, 1, 30])))[:96])
        contexts += batch
        for context, logits in list(zip(batch, predictor.predict(batch), strict=True))[-3:]:
            assert np.isneginf(logits[-8:]).all()
            assert softmax(logits[:-8]) == pytest.approx(expected(context), abs=0.02)
    assert predictor._passes.computed > 2 * predictor.cache_tokens


def test_steps_back_and_branches_read_nothing_again(small):
    prompt = tuple(range(1, 201))
    assert computed(small, prompt) == 200
    assert computed(small, (*prompt, 7)) == computed(small, (*prompt, 8)) == computed(small, prompt[:-9]) == 1
    assert computed(small, *((*prompt, 7, n) for n in range(40))) == 40
    other = tuple(range(200, 100, -1))
    assert computed(small, *((*other, n) for n in range(40))) == 140
    for n in range(300):  # More branches than there are sequences.
        computed(small, (*other, 5, n))
    assert computed(small, (*prompt, 8, 9)) <= 2


def test_an_interrupted_pass_leaves_no_trace(model):
    passes, ids = model.predictor._passes, tuple(range(500, 600))
    expected = model.predictor.predict([(*ids[:20], 9)])[0]
    query = Query(runner=passes, ids=ids, position=99)
    ENGINE.call(lambda: passes.advance([query], shared=False, interrupted=lambda: True))
    assert query.turns == 0
    assert computed(model, ids) == 80
    assert softmax(model.predictor.predict([(*ids[:20], 9)])[0]) == pytest.approx(softmax(expected), abs=0.02)


def test_a_dead_worker_is_replaced_and_the_answer_is_the_same(small):
    ids = tuple(range(5, 25))
    expected = softmax(small.predictor.predict([ids])[0])
    for worker in (small.predictor._passes._worker, small.tokenizer._worker):
        worker._process._child.kill()
    with ThreadPoolExecutor() as pool:
        tokens = pool.submit(small.tokenizer.tokenize, "a cat")
        assert softmax(small.predictor.predict([ids])[0]) == pytest.approx(expected, abs=0.01)
    assert len(tokens.result()) == 2


def test_a_split_file_is_the_same_model(tmp_path, small):
    first = write_random(tmp_path / "split.gguf", split_max_tensors=8)
    assert first.name == "split-00001-of-00003.gguf"
    assert softmax(pg.load_model(first).start("a").logits) == pytest.approx(
        softmax(small.start("a").logits), abs=0.01
    )


def test_ollamas_settings_overrule_the_files(tmp_path, monkeypatch):
    template = "{% for m in messages %}{{ m.content }}{{ eos_token }}{% endfor %}"
    keys = {"general.sampling.temp": 0.5, "general.sampling.top_k": 40, "tokenizer.chat_template": template}
    data = write_random(tmp_path / "q.gguf", quantised=True, keys=keys).read_bytes()
    params = b'{"top_k": 9, "repeat_penalty": 1.25, "stop": ["x"]}'
    add_to_ollama(tmp_path, "registry.ollama.ai/library/cat/4b", model=data, params=params, system=b"cat")
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path))
    cat = pg.load_model("ollama:cat:4b")
    assert cat.predictor.recommended == {"temperature": 0.5, "top_k": 9, "repetition_penalty": 1.25}
    assert cat.predictor.quantisation == "Q4_0"
    assert cat.chat([{"role": "user", "content": "a"}]).prompt.text == "cat<eos>a<eos>"


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda data: data[:-5000], "not within the file bounds"),
        (lambda data: data.replace(b"llama", b"lxama", 1), "unknown model architecture: 'lxama'"),
        (lambda data: data.replace(b"<0x0A>", b"<0x0B>"), "llama.cpp stopped"),  # It aborts.
    ],
)
def test_a_file_that_llama_cpp_cannot_load_is_refused_with_the_reason(tmp_path, small_file, damage, reason):
    (path := tmp_path / "bad.gguf").write_bytes(damage(small_file.read_bytes()))
    with pytest.raises(pg.Problem, match=re.escape(reason)):
        pg.load_model(path)


def test_a_file_larger_than_the_memory_is_refused(small_file, monkeypatch):
    from playground.models.gguf import network
    from playground.resources.gguf.files import fetch

    monkeypatch.setattr(network, "usable_memory", lambda: 1000)
    with pytest.raises(pg.Problem, match="MB of memory"):
        network.Network("small", fetch(str(small_file)), 64, 0, "cpu", 1)


def test_the_default_budget_neither_refuses_nor_unloads_the_model_that_the_host_named(small_file):
    host = Host(Settings(models=(str(small_file), "built-in/english-ngram")))
    loading = host.model("", trusted=False)
    loading.result.result().predictor.nbytes = 8_000_000_000
    host.model("built-in/english-ngram", trusted=False).result.result()
    assert host.model("", trusted=False) is loading


def test_a_server_on_a_gguf_imports_no_torch_and_leaves_no_file(small_file, tmp_path):
    script = f"""
import sys
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from tests.visitor import Visitor
visitor = Visitor(Host(Settings(models=({str(small_file)!r},))), "generate", "en").edit(prompt="a cat")
assert "3 tokens" in visitor.text("counts")
assert not {{"torch", "llama_cpp"}} & set(sys.modules)
"""
    subprocess.run(
        [sys.executable, "-c", script], check=True, cwd=ROOT, env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    assert not list(tmp_path.glob("token-playground-*"))
