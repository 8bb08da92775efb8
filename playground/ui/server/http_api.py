"""The HTTP API: five Gradio endpoints, under the page's limits. `docs/http-api.md` describes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any, Self

import gradio as gr
from gradio.block_function import BlockFunction
from gradio.events import api
from pydantic import model_validator

from playground.analysis.scoring import Score
from playground.generation.formats import Format
from playground.generation.run import Run
from playground.problems import Problem, check_whole
from playground.runtime import work
from playground.runtime.admission import Admission
from playground.sampling.sampler import Sampler
from playground.tokens.display.labels import hexadecimal, plain
from playground.ui.framework.library import Library
from playground.ui.framework.scene import Chosen, Name, Prompt, Scene, Text
from playground.ui.framework.texts import texts_in
from playground.ui.host import limits
from playground.ui.host.host import Host
from playground.ui.server import zero_gpu
from playground.ui.server.routes import is_host, log_stack
from playground.ui.tabs.generate.scene import check_prompt_size
from playground.ui.widgets.export import check_rows
from playground.ui.widgets.score import check_scorable

_AT_ONCE = 8
_STEPS_A_TURN = 8


class _Asked(Scene):
    """The arguments that have the page's limits."""

    model: Name
    text: Text = ""
    prompt: Prompt = ""
    chosen: Chosen = ()
    messages: tuple[dict[str, Prompt], ...] = ()

    @model_validator(mode="after")
    def _is_no_longer_than_a_prompt(self) -> Self:
        check_prompt_size(sum(len(message.get("content", "")) for message in self.messages))
        return self


@dataclass(frozen=True)
class _Tokenized:
    """It arrives as a dict. Gradio would search a real one for files, item by item, as all else waits."""

    tokenizer: str
    ids: list[int]
    labels: list[str]
    offsets: list[tuple[int, int]]
    lossless: bool


def _about(run: Run) -> dict[str, Any]:
    return {"model": run.predictor.name, "ids": list(run.chosen), "seed": run.seed, "ended": run.ended}


def _sampler(named: object, **main: Any) -> Sampler:
    """`named` may hold any setting of `Sampler`, so a new stage needs no new argument."""
    if not isinstance(named := {} if named is None else named, dict):
        raise Problem("bad_value", "sampler must be an object", name="sampler", value=named)
    if unknown := named.keys() - {field.name for field in fields(Sampler)}:
        raise Problem("unknown_field", f"there is no setting {min(unknown)}", name=min(unknown))
    return Sampler(**main | named)


def _format(named: object) -> Format | None:
    match named:
        case None:
            return None
        case {"choice": list() as choices, **rest} if not rest:
            return Format.choice(choices)
        case {"regex": str() as pattern, **rest} if not rest:
            return Format.regex(pattern)
        case {"json": dict() | str() as schema, **rest} if not rest:
            return Format.json(schema)
    raise Problem("format_kind", 'format must be {"choice": [...]}, {"regex": "..."} or {"json": {...}}')


class App(gr.Blocks):
    """A plain request may leave out its last arguments, as a call through `gradio_client` may."""

    async def preprocess_data(
        self, block_fn: BlockFunction, inputs: list[Any], *args: Any, **kwargs: Any
    ) -> Any:
        defaults = [getattr(argument, "value", None) for argument in block_fn.inputs[len(inputs) :]]
        return await super().preprocess_data(block_fn, [*inputs, *defaults], *args, **kwargs)


class HttpApi:
    """Long calls are generators: Gradio stops asking a generator for more once its caller has left."""

    def __init__(self, host: Host, admission: Admission) -> None:
        self.host, self.admission = host, admission

    def register(self) -> None:
        for quick in (self.tokenize, self.next_token):  # These can also be had in one plain request.
            api(quick, concurrency_limit=_AT_ONCE, queue=False)
        for streaming in (self.generate, self.chat, self.score):
            api(streaming, concurrency_limit=_AT_ONCE)

    def tokenize(self, text: str, tokenizer: str = "", request: gr.Request | None = None) -> Any:
        """The tokens of a text. Without a tokenizer's name, the default model's is used."""
        with self._turn(request) as library:
            asked = _Asked.checked({"text": text, "model": tokenizer})
            chosen = library.tokenizer(asked.model) if asked.model else library.model("").tokenizer
            tokens = chosen.tokenize(asked.text)
            check_rows(len(tokens))
            spelled = {token_id: chosen.vocabulary.label(token_id) for token_id in set(tokens.ids)}
            labels = {token_id: plain(label) for token_id, label in spelled.items()}
            in_order = [labels[token_id] for token_id in tokens.ids]
            offsets = list(zip(*tokens.offsets.T.tolist(), strict=True))
            return _Tokenized(chosen.name, tokens.ids, in_order, offsets, tokens.lossless)

    def next_token(
        self,
        prompt: str,
        chosen: list[int] | None = None,
        model: str = "",
        temperature: float = 1.0,
        top_k: int = 0,
        top_p: float = 1.0,
        count: int = 10,
        sampler: dict[str, Any] | None = None,
        request: gr.Request | None = None,
    ) -> dict[str, Any]:
        """The most probable tokens after a prompt and the ids chosen since, with whole-vocabulary figures."""
        with self._turn(request) as library:
            settings = _sampler(sampler, temperature=temperature, top_k=top_k, top_p=top_p)
            asked = _Asked.checked({"prompt": prompt, "chosen": chosen or (), "model": model})
            shown = check_whole("count", count, 1, limits.API_CANDIDATES)
            run = library.offered_model(asked.model).start(asked.prompt).choose(*asked.chosen)
            d, vocabulary = run.distribution(settings), run.prompt.vocabulary
            candidates = [
                {
                    "id": token_id,
                    "label": plain(vocabulary.label(token_id, after=run.pending)),
                    "bytes": hexadecimal(vocabulary.data[token_id]),
                    "probability": float(d.probs[token_id]),
                    "chance": float(d.final[token_id]),
                }
                for token_id in d.order[: min(shown, d.possible)].tolist()
            ]
            sizes = {"top_k_size": d.top_k_size, "nucleus_size": d.nucleus_size, "final_size": d.final_size}
            return {
                "model": run.predictor.name,
                "candidates": candidates,
                "entropy_bits": d.entropy_bits,
                **sizes,
            }

    def generate(
        self,
        prompt: str,
        tokens: int = 20,
        model: str = "",
        temperature: float = 1.0,
        top_k: int = 0,
        top_p: float = 1.0,
        seed: int | None = None,
        sampler: dict[str, Any] | None = None,
        format: dict[str, Any] | None = None,
        request: gr.Request | None = None,
    ) -> Iterator[dict[str, Any]]:
        """Continue a prompt for some tokens, or to the end of the text. The last answer is the whole."""
        with self._turn(request) as library:
            settings = _sampler(sampler, temperature=temperature, top_k=top_k, top_p=top_p)
            length = check_whole("tokens", tokens, 1, limits.RUN_TOKENS)
            asked = _Asked.checked({"prompt": prompt, "model": model})
            kept = _format(format)
            run = library.offered_model(asked.model).start(asked.prompt, seed=seed, format=kept)
        for longer in self._write(run, settings, length, request):
            yield _about(longer) | {"text": longer.text}

    def chat(
        self,
        messages: list[dict[str, str]],
        tokens: int = 200,
        model: str = "",
        temperature: float = 1.0,
        top_k: int = 0,
        top_p: float = 1.0,
        seed: int | None = None,
        thinking: bool = False,
        sampler: dict[str, Any] | None = None,
        format: dict[str, Any] | None = None,
        request: gr.Request | None = None,
    ) -> Iterator[dict[str, Any]]:
        """Reply to messages, each with a role and a content. The last answer is the whole."""
        with self._turn(request) as library:
            settings = _sampler(sampler, temperature=temperature, top_k=top_k, top_p=top_p)
            length = check_whole("tokens", tokens, 1, limits.RUN_TOKENS)
            asked = _Asked.checked({"messages": messages, "model": model})
            kept = _format(format)
            run = library.offered_model(asked.model).chat(
                asked.messages, seed=seed, thinking=thinking, format=kept
            )
        assert run.chat
        prompt = {"prompt_ids": run.prompt.ids, "wrapping": run.chat.wrapping, "ignored": run.chat.ignored}
        for longer in self._write(run, settings, length, request):
            yield _about(longer) | {"reply": longer.reply, "thinking": longer.thinking} | prompt

    def _write(self, run: Run, sampler: Sampler, length: int, request: gr.Request | None) -> Iterator[Run]:
        is_whole = False
        while not is_whole:
            with self._turn(request):  # Under a format, `ended` is work too, and may be refused.
                for _ in range(min(_STEPS_A_TURN, length - len(run.chosen))):
                    run = run if run.ended else run.step(sampler)
                is_whole = run.ended or len(run.chosen) == length
            yield run

    def score(
        self, text: str, model: str = "", request: gr.Request | None = None
    ) -> Iterator[dict[str, Any]]:
        """How well a model predicts a text. The last answer is the whole."""
        with self._turn(request) as library:
            asked = _Asked.checked({"text": text, "model": model})
            predictor = library.offered_model(asked.model).predictor
            check_scorable(tokens := predictor.tokenizer.tokenize(asked.text))
            reading = zero_gpu.read_on(Score.unread(predictor, tokens))
        while True:
            with self._turn(request):
                score = next(reading)
            about = {"model": predictor.name, "tokens": score.count, "complete": score.complete}
            yield score.totals() | about
            if score.complete:
                return

    @contextmanager
    def _turn(self, request: gr.Request | None) -> Iterator[Library]:
        assert request and request.request  # Gradio fills it in; the default lets it follow other defaults.
        visitor = f"api:{request.session_hash}"
        try:
            with self.admission.admit(visitor) as doing, work.doing(doing), work.urgency(work.Urgency.BULK):
                yield Library(self.host, texts_in("en"), visitor, is_host(self.host, request.request))
        except Problem as problem:
            raise gr.Error(texts_in("en").problem(problem), print_exception=False) from None
        except Exception as error:
            log_stack(error)
            raise gr.Error("Something went wrong on the server.", print_exception=False) from None
