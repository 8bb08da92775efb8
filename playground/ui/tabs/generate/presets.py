"""Sampler settings for common jobs, each from the middle of the range that is usually advised."""

from dataclasses import dataclass

from playground.sampling.sampler import Sampler


@dataclass(frozen=True)
class Preset:
    values: dict[str, float]
    ranges: tuple[str, str, str]
    """Of temperature, top-k and top-p."""


PRESETS = {
    "factual": Preset({"temperature": 0.2, "top_k": 3, "top_p": 0.3}, ("0–0.3", "1–5", "0.1–0.5")),
    "translation": Preset({"temperature": 0.5, "top_k": 10, "top_p": 0.8}, ("0.3–0.7", "5–20", "0.7–0.9")),
    "dialogue": Preset({"temperature": 0.85, "top_k": 70, "top_p": 0.92}, ("0.7–1.0", "40–100", "0.9–0.95")),
    "creative": Preset({"temperature": 1.2, "top_k": 200, "top_p": 0.97}, ("1.0–1.5", "100+", "0.95–1.0")),
}
RECOMMENDED = "recommended"
"""The preset that the model's own files give."""
UNLESS_RECOMMENDED = {
    name: getattr(Sampler(), name)
    for name in ("temperature", "top_k", "top_p", "min_p", "repetition_penalty")
}
"""What that preset sets. A stage that the model does not name is off."""
