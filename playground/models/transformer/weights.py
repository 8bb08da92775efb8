"""Forms in which a weight matrix can be held. Each multiplies in float32, by the published values.

A step reads every weight once and does little else, so its time goes with the weights' size. The two
packed forms use operators that are private to torch and made for x86: `paths.py` checks them at load.
"""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor

from playground.runtime.engine import in_parallel

S = TypeVar("S")
T = TypeVar("T")
Linear = Callable[[Tensor], Tensor]
"""`x @ weight.T + bias`, as a new tensor."""

_MOST_OUTLIERS = 0.001
"""The share of a matrix's weights that may be too small for float16."""
_PADDED_TO = 512
"""The half-width operator pads a matrix's columns to a multiple of this."""
_ROWS_A_PART = 8192
"""A matrix of over twice as many rows, the output layer, is packed in parts: it takes a third of the time."""


class DoesNotFit(Exception):
    """This form would round the weights."""


class Plain:
    """As torch computes it on any processor."""

    name = "float32"

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.weight, self.bias = _float32_copy(weight), bias
        self.nbytes = self.weight.nbytes

    def __call__(self, x: Tensor) -> Tensor:
        return torch.nn.functional.linear(x, self.weight, self.bias)


class OneDnn:
    """Float32, laid out once in the blocks that oneDNN reads."""

    name = "oneDNN float32"

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.packed, self.bias = (
            torch.ops.mkldnn._reorder_linear_weight(weight.float().contiguous(), 32),
            bias,
        )
        self.nbytes = 4 * weight.numel()

    def __call__(self, x: Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise.default(x, self.packed, self.bias, "none", [], "")


class HalfWidth:
    """Float16 in memory, widened to float32 as it is read.

    Most models are published in bfloat16, whose 8 significant bits fit float16's 11. Only its range is
    wider, so the matrix is scaled by a power of two, which changes no digit, until its largest weight is
    near float16's largest. The rare weight that is still too small is kept apart, in float32.
    """

    name = "half-width"

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        _, exponent = math.frexp(max(abs(float(extreme)) for extreme in weight.aminmax()))
        scale = 2.0 ** (15 - exponent)
        scaled = _float32_copy(weight).mul_(scale)
        places = _rounded_by_float16(scaled)
        self.outliers = (*places, weight[places].float()) if len(places[0]) else None
        scaled[places] = 0
        self.packed = torch.ops.quantized.linear_prepack_fp16(scaled, bias)
        self.inverse_scale = torch.tensor(1 / scale)
        self.nbytes = 2 * len(weight) * math.ceil(weight.shape[1] / _PADDED_TO) * _PADDED_TO
        self._multiply = torch.ops.quantized.linear_dynamic_fp16._op

    def __call__(self, x: Tensor) -> Tensor:
        # Looking for overrides on the packed weights would take longer than a small product itself.
        with torch._C.DisableTorchFunctionSubclass():
            y: Tensor = self._multiply(x * self.inverse_scale, self.packed)
        if self.outliers:
            rows, columns, values = self.outliers
            y.index_add_(-1, rows, x[..., columns] * values)
        return y


def _float32_copy(matrix: Tensor) -> Tensor:
    return matrix.to(torch.float32, copy=True, memory_format=torch.contiguous_format)


def _rounded_by_float16(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """The rows and columns of the weights that float16 cannot hold."""
    found, count, first_row = [torch.empty(0, 2, dtype=torch.long)], 0, 0
    for block in matrix.split(256):  # Small enough to stay in the CPU's cache.
        if (error := block.half().float().sub_(block)).abs_().amax() != 0:
            found.append(error.nonzero() + torch.tensor([first_row, 0]))
            count += len(found[-1])
        if count > _MOST_OUTLIERS * matrix.numel():
            raise DoesNotFit
        first_row += len(block)
    rows, columns = torch.cat(found).T
    return rows, columns


@dataclass(frozen=True)
class _InParts:
    """A matrix's first `columns` as blocks of rows, and the `rest` of its columns, transposed."""

    parts: list[Linear]
    columns: int
    rest: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        first, last = x.flatten(0, -2).tensor_split([self.columns], 1)
        y = torch.cat([part(first.contiguous()) for part in self.parts], 1)
        return y.addmm_(last, self.rest).view(*x.shape[:-1], -1)


Form = type[Plain | OneDnn | HalfWidth]


def forms_for(device: str) -> list[Form]:
    """Fastest first."""
    on_x86 = device == "cpu" and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    if not on_x86:
        return [Plain]
    has_fbgemm = "fbgemm" in torch.backends.quantized.supported_engines  # torch for Windows does not.
    return [HalfWidth, OneDnn, Plain] if has_fbgemm else [OneDnn, Plain]


class Packer:
    """Puts each matrix of one network into the first of `forms` that holds it exactly."""

    def __init__(self, forms: Sequence[Form], device: str) -> None:
        self.forms, self.device = forms, device
        self._held: list[tuple[str, int]] = []
        """The form and size of each matrix."""

    @property
    def nbytes(self) -> int:
        return sum(nbytes for _, nbytes in self._held)

    @property
    def main_form(self) -> str:
        return statistics.mode([form for form, _ in self._held] or [Plain.name])

    def each(self, pack: Callable[[S], T], items: Iterable[S]) -> list[T]:
        """Packing a matrix uses one core, so a few are packed at once. More would need more memory."""
        if self.device != "cpu":  # Only the engine's thread may touch a GPU.
            return list(map(pack, items))
        return in_parallel(pack, items, min(4, torch.get_num_threads()))

    def linear(self, weight: Tensor, bias: Tensor | None) -> Linear:
        if self.forms[0] is Plain or len(weight) <= 2 * _ROWS_A_PART:
            return self._first_that_fits(weight, bias)
        # A few columns past a multiple of `_PADDED_TO` take less room in float32 than when padded.
        whole, extra = divmod(weight.shape[1], _PADDED_TO)
        columns = whole * _PADDED_TO if whole and extra <= _PADDED_TO // 4 else weight.shape[1]
        weights = weight[:, :columns].split(_ROWS_A_PART)
        biases = [None] * len(weights) if bias is None else bias.split(_ROWS_A_PART)
        parts = self.each(lambda part: self._first_that_fits(*part), zip(weights, biases, strict=True))
        rest = _float32_copy(weight[:, columns:].T)
        self._held.append((Plain.name, rest.nbytes))
        return _InParts(parts, columns, rest)

    def float32(self, tensor: Tensor) -> Tensor:
        """Always a copy, so that the weights file need not stay mapped."""
        return tensor.to(self.device, torch.float32, copy=True)

    def _first_that_fits(self, weight: Tensor, bias: Tensor | None) -> Linear:
        for form in self.forms:
            try:
                packed = form(weight.to(self.device), None if bias is None else self.float32(bias))
            except DoesNotFit:
                continue
            self._held.append((form.name, packed.nbytes))
            return packed
        raise DoesNotFit
