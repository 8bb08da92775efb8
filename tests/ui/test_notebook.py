"""`pg.show` of a change. Expected figures are those of the runs themselves."""

import pytest

import playground as pg


def probabilities(run):
    return run.distribution().probs


def test_a_run_is_charted_beside_the_one_before(tiny):
    after, before = tiny.start("犬と猫と"), tiny.start("猫と")
    now, _, was = pg.show(after, before=before).data
    top = probabilities(after).argmax()
    assert (now.x[0], was.x[0]) == pytest.approx((probabilities(after)[top], probabilities(before)[top]))
    assert (sum(now.x), sum(was.x)) == pytest.approx((1, 1))


def test_a_taught_model_and_a_format_need_no_before(tiny):
    plain = tiny.start("猫が")
    taught = tiny.teach("猫が鳴く。").start("猫が")
    kept = tiny.start("猫が", format=pg.Format.choice(["はい"]))
    for run in (taught, kept):
        assert pg.show(run) == pg.show(run, before=plain) != pg.show(plain, before=plain)
        assert "data-token-id" in pg.show(run, view="tokens").html
    assert "<s>" in "".join(pg.show(kept).data[1].text)
    while not kept.ended:
        kept = kept.step()
    assert 'class="generated"' in pg.show(kept).html


def test_models_with_different_tokens_get_a_chart_each(tiny):
    after, before = pg.train_ngram("abab", name="<b>counts").start("a"), tiny.start("a")
    figure = pg.show(after, before=before, language="ja")
    bars = {trace.xaxis: trace.x[0] for trace in figure.data if trace.type == "bar"}
    assert bars == pytest.approx({"x": probabilities(before).max(), "x2": probabilities(after).max()})
    assert figure.layout.xaxis.range == figure.layout.xaxis2.range
    assert "&lt;b&gt;counts" in figure.layout.annotations[1].text


def test_before_is_only_for_two_runs(tiny):
    run = tiny.start("a")
    for subject, more in ((run.prompt, {}), (run, {"before": tiny}), (run, {"view": "layers"})):
        with pytest.raises(pg.Problem, match="one run with another"):
            pg.show(subject, **{"before": run} | more)
