"""A sampler's settings as a call to another library, and what that library cannot do of them.

Every setting that a library has is written out, even if it is off: its defaults are not ours.
"""

from collections.abc import Collection
from typing import NamedTuple

from playground.sampling.sampler import Sampler
from playground.sampling.stages import ORDERS, PENALTIES, STAGES, Penalty

_IN_TRANSFORMERS = ("temperature", "top_k", "top_p", "min_p", "repetition_penalty")
_IN_OPENAI = ("temperature", "top_p", "presence_penalty", "frequency_penalty")
_OPENAI_HOTTEST = 2
_LLAMA_CPP_FLAGS = {
    "temperature": "--temp",
    "top_k": "--top-k",
    "top_p": "--top-p",
    "min_p": "--min-p",
    "repetition_penalty": "--repeat-penalty",
    "presence_penalty": "--presence-penalty",
    "frequency_penalty": "--frequency-penalty",
}
_LLAMA_CPP_LOOKS_BACK = 4096
"""Tokens. Its penalties look at only the last 64 unless told, and have no value for "all"."""


class Call(NamedTuple):
    library: str
    code: str
    lacks: list[str]
    """Fields of `Sampler` that matter here, or else `generated_only` or `hotter`."""


def calls(sampler: Sampler) -> list[Call]:
    return [_transformers(sampler), _llama_cpp(sampler), _openai(sampler)]


def _transformers(sampler: Sampler) -> Call:
    # It refuses a temperature of 0, and has a switch for greedy decoding.
    names = _IN_TRANSFORMERS if sampler.temperature else ["repetition_penalty"]
    code = f"model.generate(**inputs, do_sample={bool(sampler.temperature)}, {_keywords(sampler, names)})"
    return Call("transformers", code, _lacking(sampler, _IN_TRANSFORMERS))


def _llama_cpp(sampler: Sampler) -> Call:
    stages = (stage for stage in ORDERS[sampler.order] if stage.name in _LLAMA_CPP_FLAGS)
    chain = dict.fromkeys("penalties" if isinstance(stage, Penalty) else stage.name for stage in stages)
    flags = " ".join(f"{flag} {_value(sampler, name)}" for name, flag in _LLAMA_CPP_FLAGS.items())
    code = f'llama-cli -m model.gguf --samplers "{";".join(chain)}" {flags}'
    if sampler.in_force(PENALTIES):
        code += f" --repeat-last-n {_LLAMA_CPP_LOOKS_BACK}"
    lacks = _lacking(sampler, [*_LLAMA_CPP_FLAGS, "order"])
    if sampler.presence_penalty or sampler.frequency_penalty:
        lacks.append("generated_only")  # All of its penalties count the prompt's tokens too.
    return Call("llama.cpp", code, lacks)


def _openai(sampler: Sampler) -> Call:
    code = f"client.chat.completions.create(model=model, messages=messages, {_keywords(sampler, _IN_OPENAI)})"
    lacks = _lacking(sampler, _IN_OPENAI)
    if sampler.temperature > _OPENAI_HOTTEST:
        lacks.append("hotter")
    return Call("OpenAI", code, lacks)


def _lacking(sampler: Sampler, known: Collection[str]) -> list[str]:
    needed = [stage.name for stage in sampler.in_force(STAGES.values())]
    if sampler.order != Sampler.order:
        needed.append("order")
    if sampler.final_temperature is not None:
        needed.append("final_temperature")
    return [name for name in needed if name not in known]


def _keywords(sampler: Sampler, names: Collection[str]) -> str:
    return ", ".join(f"{name}={_value(sampler, name)}" for name in names)


def _value(sampler: Sampler, name: str) -> float:
    """transformers checks the type: 1 is no temperature, and 5.0 no top-k."""
    return (int if STAGES[name].is_whole else float)(getattr(sampler, name))
