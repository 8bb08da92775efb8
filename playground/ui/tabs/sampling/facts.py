"""The live figures that a lesson may quote, each with its meaning."""

from playground.ui.tabs.sampling.continuations import MEASURES

_OF_A_DISTRIBUTION = {
    "top_token": "the likeliest token",
    "top_probability": "the likeliest token's probability",
    "entropy": "the entropy, in bits",
    "top_k_size": "how many tokens top-k keeps by itself",
    "top_k_mass": "the probability that top-k keeps",
    "nucleus_size": "how many tokens top-p keeps by itself",
    "final_size": "how many tokens can be drawn after all cuts",
    "ratio": "how many times likelier token i is than token j",
}
_MEANINGS = {"surprisal": "mean surprisal, in bits", "repetition": "repetition", "variety": "variety"}

FACTS = {
    "verdict": "`compare`: the sentence above the charts.",
    **{
        f"{side}_{name}": f"`compare`: {meaning}."
        for name, meaning in _OF_A_DISTRIBUTION.items()
        for side in "ab"
        if name != "ratio"
    },
    **{
        name: f"`working`: {_OF_A_DISTRIBUTION[name]}."
        for name in ("top_k_size", "nucleus_size", "final_size")
    },
    **{
        f"{column}_{name}": f"`temperature`: {_OF_A_DISTRIBUTION[name]}."
        for name in ("top_probability", "entropy", "nucleus_size", "ratio")
        for column in ("left", "middle", "right")
    },
    "draws": "`draws`: how many were made.",
    "draws_gap": "`draws`: the largest gap between a token's share and its chance, in percentage points.",
    "draws_top_share": "`draws`: the likeliest token's share of them.",
    "draws_top_chance": "`draws`: the likeliest token's chance of being drawn.",
    **{
        f"{group}_{measure}": f"`continuations`: {_MEANINGS[measure]}; `–` until written."
        for group, measures in MEASURES.items()
        for measure in measures
    },
}
