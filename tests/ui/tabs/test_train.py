import json
import math
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import tokenizers

import playground as pg
from playground.corpus import corpus
from playground.holdout import hold_out
from playground.runtime import work
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.tabs.train import sweep
from tests.long_work import SMALL, interrupt_when, others_at_work
from tests.visitor import Visitor

LINES = corpus("ja").splitlines(keepends=True)
HELD_OUT = "".join(LINES[9::10])
TRAINING = "".join(line for n, line in enumerate(LINES, 1) if n % 10)


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize(
    ("section", "fact"),
    [
        ("merges", "next_pair"),
        ("tokenizer", "tokens_per_character"),
        ("ngram", "perplexity"),
        ("neural", "ngram_perplexity"),
        ("embeddings", "neighbours"),
    ],
)
def test_each_section_opens_on_an_example(visit, language, section, fact):
    visitor = visit("train", language, section=section)
    assert visitor.problem is None and visitor.facts[fact]
    assert "\ufffd" not in "".join(visitor.html.values())


def test_merging_names_the_pair_that_it_will_take_and_stops_when_words_are_whole(visit):
    visitor = visit("train", small_text="hug hug pug my", criterion="wordpiece")
    assert "WordPiece merges “m + ##y” next" in visitor.text("next-merge")
    assert "BPE merges “u + g” next" in visitor.edit(criterion="bpe").text("next-merge")
    assert visitor.act("merge", 1).facts["next_pair"] == "h + ug"
    assert visitor.act("merge", 10).scene["merges"] == 4 and not visitor.flags["can_merge"]
    assert visitor.edit(merges=100).act("merge", -1).scene["merges"] == 3
    assert visitor.edit(small_text="<b>$x$").scene["merges"] == 0
    assert "<b>$" not in visitor.act("merge", 10).html["words"] and "<b>$x$" in visitor.text("words")


def test_the_downloaded_tokenizer_gives_the_figure_on_the_page(visit):
    visitor = visit("train", "ja", section="tokenizer", algorithm="char_bpe", vocab_size=1500)
    library = tokenizers.Tokenizer.from_buffer(visitor.act("use_tokenizer", "download").downloaded())
    assert library.get_vocab_size() == 1500
    assert visitor.facts["tokens_per_character"] == f"{len(library.encode(HELD_OUT)) / len(HELD_OUT):.3f}"
    curve = visitor.charts["sweep"]["data"][0]
    assert len(curve["x"]) >= 4 and curve["y"] == sorted(curve["y"], reverse=True)

    opened = visitor.act("use_tokenizer", "tokenizers").act("use_tokenizer", "tokenizers").last("open")
    assert [item.name for item in visitor.library.owned()] == opened["action"][1:]


@pytest.mark.parametrize("sizes", [[700] * 6, [400, 500, 600, 400, 500, 600]])
def test_each_of_several_visitors_at_once_gets_the_whole_chart(visit, sizes):
    text = "".join(corpus("en").splitlines(keepends=True)[sum(sizes) // 100 :][:40]).encode()
    visitors, together = [visit("train").upload("file", text) for _ in sizes], threading.Barrier(len(sizes))

    def open_section(visitor, size):
        together.wait()
        return visitor.edit(section="tokenizer", vocab_size=size).charts["sweep"]

    with ThreadPoolExecutor(len(sizes)) as pool:
        charts = list(pool.map(open_section, visitors, sizes))
    for visitor, size, chart in zip(visitors, sizes, charts, strict=True):
        assert {256, 456, 756, size} <= set(chart["data"][0]["x"])
        assert visitor.facts["trained_vocabulary"] == str(size) and not visitor.text("progress")


def test_a_long_text_trains_no_tokenizer_until_asked(visit):
    visitor = visit("train", section="tokenizer").upload("file", SMALL * 140)
    assert visitor.charts["sweep"] is None and visitor.flags["can_start"]
    assert visitor.act("start").charts["sweep"] and not visitor.flags["can_start"]


@pytest.mark.parametrize(("click", "trainings"), [("elsewhere", 1), ("stop", 2), ("leave", 2)])
def test_only_stop_or_leaving_ends_the_size_that_is_being_trained(visit, monkeypatch, click, trainings):
    visitor = visit("train", section="tokenizer", vocab_size=300 + trainings).upload("file", SMALL * 140)
    request, sizes, small = work.Work(), [], pg.train_tokenizer(SMALL.decode(), "byte_bpe", 1)

    def train(text, algorithm, size):
        sizes.append(size)
        if len(sizes) == 1:
            request.stop.set()
            if click == "leave":
                request.abandoned.set()
            with work.doing(work.Work()):
                visitor.act("stop") if click == "stop" else visitor.edit(section="merges")
        work.checkpoint()
        return small

    monkeypatch.setattr(sweep, "train_tokenizer", train)
    visitor.upload("file", SMALL * 140 + click.encode())
    with work.doing(request), pytest.raises(work.Stopped):
        visitor.act("start")
    visitor.edit(section="tokenizer").act("start")
    assert sizes.count(300 + trainings) == trainings


def test_fragments_are_named_by_their_characters_and_never_in_hex(visit):
    visitor = visit("train", section="ngram", tokenizer="built-in/bytes", order=3, context="猫が1匹、")
    visitor.upload("file", SMALL)
    assert "After the last 2 tokens, the text had “犬 (part)”" in visitor.text("counts")
    visitor.edit(section="embeddings", model="openai-community/gpt2", word="鬱")
    assert visitor.facts["token"] == "鬱 (part)"
    assert not re.search(r"\b[89A-F][0-9A-F]\b", visitor.text("spelling") + visitor.facts["neighbours"])


def test_ngrams_over_different_tokens_are_compared_by_bits_a_character(visit):
    visitor = visit("train", "ja", section="ngram", tokenizer="built-in/bytes")
    per_byte = math.log2(float(visitor.facts["perplexity"]))
    shown = float(re.search(r"ビット数 ([\d.]+)", visitor.text("held-out"))[1])
    assert shown == pytest.approx(per_byte * len(HELD_OUT.encode()) / len(HELD_OUT), abs=0.01)


def test_an_unknown_character_is_paid_for_in_bits_a_character(visit):
    shown = re.search(
        r"Bits a character ([\d.]+)", visit("train", section="ngram", corpus="ja").text("held-out")
    )
    unknown = "".join(character for character in HELD_OUT if character not in TRAINING)
    bits = pg.train_ngram(TRAINING, 3).score(HELD_OUT).surprisal.sum() + 8 * len(unknown.encode())
    assert unknown and shown[1] == f"{bits / len(HELD_OUT):.3f}"


def test_the_extended_gpt2_gives_the_figures_on_the_page(visit, tokenizer):
    visitor = visit("train", section="extend", new_tokens=200)
    library = tokenizers.Tokenizer.from_buffer(visitor.act("use_extension", "download").downloaded())
    assert library.get_vocab_size() == 50_457
    assert visitor.facts["tokens_after"] == f"{len(library.encode(HELD_OUT)):,}"
    assert visitor.facts["tokens_before"] == f"{len(tokenizer('openai-community/gpt2').tokenize(HELD_OUT)):,}"


def test_the_ngram_figures_match_plain_counting(visit):
    visitor = visit("train", "ja", section="ngram", order=3, smoothing="none", context="今日の天気")
    seen = {("\n" + TRAINING)[i : i + 3] for i in range(len(TRAINING) - 1)}
    held_out = [HELD_OUT[i : i + 3] for i in range(len(HELD_OUT) - 2)]
    assert visitor.facts["seen"] == f"{len(seen):,}"
    assert visitor.facts["possible"] == f"{(len(set(TRAINING)) + 1) ** 3:,}"
    assert visitor.facts["unseen_share"] == f"{sum(g not in seen for g in held_out) / len(held_out):.1%}"
    assert visitor.facts["context_count"] == str(TRAINING.count("天気"))
    likeliest = "天気" + visitor.facts["top_token"]
    assert visitor.facts["top_probability"] == f"{TRAINING.count(likeliest) / TRAINING.count('天気'):.1%}"
    assert f"{TRAINING.count('天気')} 回のうち {TRAINING.count(likeliest)} 回" in visitor.text("counts")


def test_shorter_contexts_get_columns_when_they_are_needed_or_asked_for(visit):
    visitor = visit("train", section="ngram", order=3, context="ab").upload("file", b"abc abd\n" * 30)
    assert visitor.html["counts"].count('class="context"') == 1
    assert "falls back" in visitor.edit(context="cb").text("counts")
    assert visitor.html["counts"].count('class="context"') == 2
    assert visitor.edit(smoothing_shown=True).html["counts"].count('class="context"') == 3


def test_a_zero_probability_shows_as_infinite_with_the_token_to_blame(visit):
    text = "abc abc abc\n" * 9 + "abc acb abc\n" + "abc abc abc\n" * 12
    visitor = visit("train", section="ngram", order=2, smoothing="none").upload("file", text.encode())
    assert visitor.facts["perplexity"] == "∞" and "a<mark>c</mark>" in visitor.html["held-out"]
    assert math.isfinite(float(visitor.edit(smoothing="add_k").facts["perplexity"]))


@pytest.mark.parametrize("name", ["openai-community/gpt2", "built-in/bytes", "built-in/spaces"])
def test_an_ngram_over_any_tokenizer_scores_as_the_page_says(visit, tokenizer, name):
    visitor = visit("train", "ja", section="ngram", tokenizer=name, order=2)
    choose(visitor, 200)
    assert visitor.problem is None and visitor.scene["chosen"] == [200]
    expected = pg.train_ngram(TRAINING, 2, tokenizer=tokenizer(name)).score(HELD_OUT).perplexity
    assert float(visitor.facts["perplexity"].replace(",", "")) == pytest.approx(expected, abs=0.05)
    assert visitor.edit(corpus="en").scene["chosen"] == []


def test_the_example_follows_the_corpus_but_a_typed_context_stays(visit):
    visitor = visit("train", "ja", section="ngram").edit(corpus="en")
    assert visitor.scene["context"].isascii()
    assert visitor.edit(context="my own").edit(corpus="ja").scene["context"] == "my own"


def test_a_trained_model_is_kept_once_and_for_its_visitor_alone(visit):
    owner = visit("train", section="ngram")
    name = owner.act("use_ngram", "generate").last("open")["fields"]["model"]
    assert owner.act("use_ngram", "perplexity").last("open")["fields"] == {"model": name}
    owner.tab, owner.scene = "generate", None
    assert owner.edit(model=name).act("step").problem is None and "3-gram" in owner.text("models")
    stranger = visit("generate", model=name)
    assert "no longer here" in stranger.problem and "3-gram" not in stranger.text("models")


def test_neural_training_waits_to_be_asked_stops_and_carries_on(visit):
    visitor = visit("train", section="neural", width=16).upload("file", SMALL)
    assert not visitor.flags["has_neural"] and visitor.flags["can_start"]

    interrupt_when(visitor, lambda: visitor.flags["has_neural"], lambda: visitor.act("start"))
    visitor.act("stop").edit()
    assert "So far" in visitor.text("neural-verdict") and "Carry on" in visitor.text("neural-buttons")

    interrupt_when(visitor, lambda: visitor.flags["running"], lambda: visitor.act("start"))
    visitor.reload()
    assert "So far" in visitor.edit().text("neural-verdict")

    interrupt_when(visitor, lambda: visitor.flags["running"], lambda: visitor.act("start"))
    visitor.edit(order=2)  # An unrelated click.
    assert "So far" not in visitor.text("neural-verdict") and not visitor.flags["can_start"]

    *_, kept = visitor.library.owned("model")  # The network as it was stopped is there too.
    held_out = "".join(SMALL.decode().splitlines(keepends=True)[9::10])
    neural = kept.value.score(held_out).perplexity
    assert float(visitor.facts["neural_perplexity"]) == pytest.approx(neural, abs=0.01)
    assert (visitor.facts["winner"] == "Neural") == (neural < float(visitor.facts["ngram_perplexity"]))
    assert visitor.act("use_neural", "generate").last("open")["fields"]["model"] == kept.name
    assert "your own network" in visitor.edit(section="embeddings", own_network=True).text("neighbours")
    assert visitor.problem is None


def test_a_network_that_is_stopped_early_is_in_the_pickers(visit):
    visitor = visit("train", section="neural", width=16).upload("file", SMALL)
    interrupt_when(visitor, lambda: visitor.flags["has_neural"], lambda: visitor.act("start"))
    assert "So far" in visitor.act("stop").text("neural-verdict")
    picker = Visitor(visitor.host, "generate", name=visitor.name).edit().text("models")
    assert f"{visitor.facts['neural_perplexity']}" in picker and "upload.txt" in picker


def test_no_two_models_that_are_handed_over_have_one_name(visit):
    visitor = (
        visit("train", section="ngram")
        .upload("file", "猫《ねこ》が｜三匹《さんびき》いる。［＃改ページ］\n".encode() * 40)
        .act("use_ngram", "generate")
    )
    visitor.edit(strip_aozora=True).act("use_ngram", "generate").act("use_ngram", "sampling")
    visitor.edit(strip_aozora=False).upload("file", SMALL).act("use_ngram", "generate")
    kept = visitor.library.owned("model")
    endings = ["upload.txt", "upload.txt (2)", "upload.txt without ruby"]
    assert sorted(item.title.rpartition(" · ")[2] for item in kept) == endings
    assert all(item.value.name == item.title for item in kept)


def test_the_embeddings_button_opens_the_network_on_show_and_not_a_later_one(visit):
    visitor = visit("train", section="neural", width=8, word="猫").upload("file", SMALL).act("start")
    first = visitor.edit(section="embeddings", own_network=True).text("neighbours")
    visitor.edit(section="neural", seed=1).act("start")
    assert visitor.edit(section="embeddings").text("neighbours") != first
    assert visitor.edit(section="neural", seed=0).act("show_embeddings").text("neighbours") == first


def test_a_request_that_is_late_to_end_does_not_undo_the_click_that_ended_it(visit):
    visitor, ended = visit("train", section="neural", width=8).upload("file", SMALL), work.Work()
    interrupt_when(visitor, lambda: visitor.flags["running"], lambda: visitor.act("start"))
    ended.stop.set()
    with work.doing(ended), pytest.raises(work.Stopped):
        visitor.edit(section="neural", width=9)
    assert visitor.edit(width=8).flags["has_neural"]


def test_training_beyond_the_limit_waits_for_a_turn(visit):
    visitor = visit("train", section="neural", width=8).upload("file", SMALL)
    with others_at_work("medium"):
        interrupt_when(
            visitor, lambda: "Waiting" in visitor.html.get("progress", ""), lambda: visitor.act("start")
        )
        assert not visitor.flags["has_neural"]
    assert visitor.edit().flags["has_neural"]


@pytest.mark.parametrize("word", ["鬱", "Z"])
def test_embeddings_say_so_when_the_model_lacks_a_character(visit, word):
    visitor, model = visit("train"), pg.train_neural("a red hat\n" * 20, width=8)
    visitor.edit(section="embeddings", model=visitor.library.keep("model", "Neural", model, 1000), word="a")
    assert visitor.text("neighbours")
    assert f"no token for a character in “{word}”" in visitor.edit(word=word).problem
    assert not visitor.text("neighbours")


def test_embeddings_find_related_words_and_an_ngram_has_none(visit):
    visitor = visit("train", section="embeddings", model="openai-community/gpt2", word="Monday")
    assert visitor.facts["token"] == "␣Monday" and "␣Tuesday" in visitor.facts["neighbours"]
    assert "splits the word" in visitor.edit(word="鬱").text("spelling")
    assert "no embeddings" in visitor.edit(model="built-in/japanese-ngram").text("neighbours")
    assert visitor.problem is None


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda v: v.edit(order=7), "Order n must be at most 6"),
        (lambda v: v.edit(add_k=0), "Added count k must be at least"),
        (lambda v: v.edit(small_text="a" * 1001), "1,000"),
        (lambda v: choose(v, 10**6), "No token has the id"),
        (lambda v: v.act("merge", "x"), "must be a number"),
        (lambda v: v.act("use_ngram", {"a": 1}), "cannot be"),
    ],
)
def test_bad_input_is_named_and_the_scene_is_kept(visit, ask, cause):
    visitor = visit("train", section="ngram")
    before = visitor.scene
    assert cause in ask(visitor).problem and visitor.scene == before


def test_a_file_too_short_to_split_says_so(visit):
    assert "At least 100" in visit("train", section="ngram").upload("file", b"tiny").problem


def drawn_choice(visitor):
    return json.loads(re.search("data-value='(.*?)'", visitor.html["counts"])[1])


def choose(visitor, token_id):
    return visitor.act("choose", drawn_choice(visitor) | {"ids": [token_id]})


def test_a_token_clicked_in_outdated_counts_is_not_added(visit):
    visitor = visit("train", section="ngram")
    click = drawn_choice(visitor)
    assert visitor.act("choose", click).act("choose", click).scene["chosen"] == click["ids"]


def test_the_network_writes_noise_at_first_and_then_the_words_of_its_text(visit):
    visitor = visit("train", section="neural", width=16).upload("file", b"a red hat and a tan hen\n" * 40)
    assert not visitor.text("neural-samples")
    first, *_, last = re.findall("<bdi>(.*?)</bdi>", visitor.act("start").html["neural-samples"])
    words = {"a", "red", "hat", "and", "tan", "hen"}
    assert not words.issuperset(re.split("[ ↵]+", first)[1:-1])
    assert len(written := re.split("[ ↵]+", last)[1:-1]) > 10 and words.issuperset(written)


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        (corpus("en").splitlines()[:20], "far more text, beats counting"),
        (LINES[:20], "almost no Japanese, and this large network still beats"),
        (["うちの猫が、急に日本語を話した。"] * 20, "almost no Japanese, so this is no fair test"),
    ],
)
def test_the_pretrained_model_takes_the_same_test_in_bits_a_character(visit, smol, lines, verdict):
    text = "".join(line.strip()[:40] + "\n" for line in lines)
    visitor = visit("train", section="neural", width=4, model=smol.name).upload("file", text.encode())
    assert visitor.facts["pretrained_bits"] == "–" and "takes the same test" in visitor.text(
        "neural-comparison"
    )
    expected = smol.score(hold_out(text).held_out).bits_per_character
    assert float(visitor.act("start").facts["pretrained_bits"]) == pytest.approx(expected, abs=0.006)
    assert verdict in visitor.text("neural-comparison") and not visitor.flags["can_start"]
    ngram = visitor.facts["ngram_bits"]
    shown = visitor.edit(section="ngram", order=int(visitor.facts["best_order"])).text("held-out")
    assert float(re.search(r"character ([\d.]+)", shown)[1]) == pytest.approx(float(ngram), abs=0.006)


def test_a_model_that_is_still_loading_when_train_is_pressed_takes_the_test_too(tiny, tiny_folder):
    host, has_trained = Host(Settings(models=(str(tiny_folder),))), threading.Event()
    host._models._load = lambda *_: has_trained.wait(60) and tiny
    visitor = Visitor(host, "train").edit(section="neural", width=4).upload("file", SMALL)
    apply = visitor._apply

    def load_after_training(patch):
        apply(patch)
        if visitor.flags["has_neural"] and not visitor.flags["running"]:
            has_trained.set()

    visitor._apply = load_after_training
    expected = tiny.score(hold_out(SMALL.decode()).held_out).bits_per_character
    assert float(visitor.act("start").facts["pretrained_bits"]) == pytest.approx(expected, abs=0.006)
    assert not visitor.flags["can_start"]


def test_an_ngram_that_has_counted_the_held_out_text_never_stands_in_for_a_pretrained_model():
    host = Host(Settings(models=("built-in/japanese-ngram",)))
    Visitor(host, "generate").edit()
    visitor = Visitor(host, "train").edit(section="neural", width=4).upload("file", SMALL).act("start")
    assert visitor.facts["pretrained_bits"] == "–" != visitor.facts["neural_bits"]
    assert "No pretrained network is loaded" in visitor.text("neural-comparison")
    assert not visitor.flags["can_start"]
