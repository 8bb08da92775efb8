"""The logit lens and attention, against transformers' own hidden states and attentions."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM

import playground as pg
from tests.architectures import IDS
from tests.architectures import folder_of as folder_of

FINAL_NORMS = {
    "llama": "norm",
    "qwen3": "norm",
    "gpt2": "ln_f",
    "gemma2": "norm",
    "gpt_oss": "norm",
    "gpt_neo": "ln_f",
    "lfm2": "embedding_norm",
    "jamba": "final_layernorm",
    "openai-gpt": None,
}


@torch.inference_mode()
def own_views(folder, ids, final_norm):
    network = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32, attn_implementation="eager")
    output = network.eval()(torch.tensor([ids]), output_hidden_states=True, output_attentions=True)
    # The first is the embedding, and the last has been through the final norm already.
    states = torch.stack([state[0, -1] for state in output.hidden_states[1:-1]])
    logits = network.lm_head(getattr(network.base_model, final_norm)(states) if final_norm else states)
    if cap := getattr(network.config, "final_logit_softcapping", None):
        logits = cap * torch.tanh(logits / cap)
    attention = [weights[0, :, -1] for weights in output.attentions if weights is not None]
    return torch.cat((logits, output.logits[0, -1:])).numpy(), torch.stack(attention).numpy()


def assert_equal_views(model, folder, ids, final_norm):
    size = model.tokenizer.vocab_size
    by_layer, attention = own_views(folder, ids, final_norm)
    np.testing.assert_allclose(model.predictor.by_layer(ids)[:, :size], by_layer[:, :size], atol=5e-3)
    np.testing.assert_allclose(model.predictor.attention(ids), attention, atol=1e-4)
    assert np.array_equal(model.predictor.by_layer(ids)[-1], model.predictor.next_logits([ids])[0])


@pytest.mark.parametrize("name", FINAL_NORMS)
def test_the_views_equal_transformers_own(name, folder_of):
    model = pg.load_model(folder_of(name))
    for ids in (IDS[:1], IDS[:33]):
        assert_equal_views(model, folder_of(name), ids, FINAL_NORMS[name])
    assert np.isneginf(model.predictor.by_layer(IDS[:5])[:, model.tokenizer.vocab_size :]).all()


def test_the_views_of_a_real_model_equal_transformers_own(smol):
    assert_equal_views(smol, smol.name, smol.start("The Eiffel Tower stands in the city of").ids, "norm")


def test_a_model_without_attention_says_so_and_still_has_layers(folder_of):
    predictor = pg.load_model(folder_of("mamba")).predictor
    with pytest.raises(pg.Problem, match="no attention"):
        predictor.attention(IDS[:9])
    assert len(predictor.by_layer(IDS[:9])) == 2


def test_a_view_computes_only_the_last_token_and_changes_no_later_prediction(folder_of):
    model, fresh = pg.load_model(folder_of("gpt2")), pg.load_model(folder_of("gpt2"))
    model.predictor.next_logits([IDS[:40]])
    rows = []
    embeddings = model.predictor._passes.network.network.get_input_embeddings()
    embeddings.register_forward_pre_hook(lambda _, inputs: rows.append(inputs[0].shape[1]))
    model.predictor.by_layer(IDS[:40])
    model.predictor.attention(IDS[:40])
    assert rows == [1, 1]
    assert np.allclose(model.predictor.predict([IDS[:41]]), fresh.predictor.predict([IDS[:41]]), atol=1e-4)


@pytest.mark.parametrize("ids", [(), (1,) * 65, (10**6,)])
def test_a_context_that_the_model_cannot_read_is_refused(tiny, ids):
    for view in (tiny.predictor.by_layer, tiny.predictor.attention):
        with pytest.raises(pg.Problem):
            view(ids)


@pytest.mark.parametrize("name", ["llama", "gpt2", "gemma3", "mamba"])
def test_final_hidden_states_and_their_logits_are_transformers_own(name, folder_of, reference):
    predictor = pg.load_model(folder_of(name)).predictor
    output = reference(folder_of(name))(torch.tensor([IDS[:30]]), output_hidden_states=True, use_cache=False)
    states, size = output.hidden_states[-1][0], predictor.tokenizer.vocab_size
    (last,) = predictor.next_predictions([IDS[:30]])
    np.testing.assert_allclose(last.hidden, states[-1], atol=1e-3)
    assert predictor.next_predictions([IDS[:30]])[0] is last
    logits, hidden = map(np.concatenate, zip(*predictor.read_predictions(IDS[:31], 5), strict=True))
    np.testing.assert_allclose(hidden, states[4:], atol=1e-3)
    np.testing.assert_allclose(logits[:, :size], output.logits[0, 4:, :size], atol=5e-3)


def test_the_default_scorer_gives_a_transformers_own_scores(tiny):
    default, own = pg.Predictor.read(tiny.predictor, IDS, 3), tiny.predictor.read(IDS, 3)
    np.testing.assert_allclose(np.hstack(list(default)), np.hstack(list(own)), atol=1e-3)
