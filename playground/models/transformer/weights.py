"""Forms in which a weight matrix can be held. Each multiplies in float32, by the published values.

A step reads every weight once and does little else, so its time goes with the weights' size. The two
packed forms use operators that are private to torch and made for x86: `paths.py` checks them at load.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

_MOST_OUTLIERS = 0.001
"""The share of a matrix's weights that may be too small for float16."""


class DoesNotFit(Exception):
    """This form would round the weights."""


class Linear(torch.nn.Module):
    """`x @ weight.T + bias`, as torch computes it anywhere. The other forms are faster."""

    form: ClassVar[str] = "float32"

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.matrix, self.bias = weight.to(torch.float32, copy=True), bias
        self.nbytes = self.matrix.nbytes

    def forward(self, x: Tensor) -> Tensor:
        return torch.nn.functional.linear(x, self.matrix, self.bias)


class OneDnnLinear(torch.nn.Module):
    """Float32, laid out once in the blocks that oneDNN reads."""

    form: ClassVar[str] = "oneDNN float32"

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed, self.bias = (
            torch.ops.mkldnn._reorder_linear_weight(weight.float().contiguous(), 32),
            bias,
        )
        self.nbytes = 4 * weight.numel()

    def forward(self, x: Tensor) -> Any:
        return torch.ops.mkldnn._linear_pointwise.default(x, self.packed, self.bias, "none", [], "")


class HalfWidthLinear(torch.nn.Module):
    """Float16 in memory, widened to float32 as it is read.

    Most models are published in bfloat16, whose 8 significant bits fit float16's 11. Only its range is
    wider, so the matrix is scaled by a power of two, which changes no digit, until its largest weight is
    near float16's largest. The rare weight that is still too small is kept apart, in float32.
    """

    form: ClassVar[str] = "half-width"

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        _, exponent = math.frexp(max(abs(float(extreme)) for extreme in weight.aminmax()))
        scale = 2.0 ** (15 - exponent)
        scaled = weight.to(torch.float32, copy=True, memory_format=torch.contiguous_format).mul_(scale)
        rows, columns = _rounded_by_float16(scaled)
        self.outliers = (rows, columns, weight[rows, columns].float()) if len(rows) else None
        scaled[rows, columns] = 0
        self.packed = torch.ops.quantized.linear_prepack_fp16(scaled, bias)
        self.inverse_scale = torch.tensor(1 / scale)
        self.nbytes = 2 * weight.numel()

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = torch.ops.quantized.linear_dynamic_fp16(x * self.inverse_scale, self.packed)
        if self.outliers:
            rows, columns, values = self.outliers
            y.index_add_(-1, rows, x[..., columns] * values)
        return y


def _rounded_by_float16(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """The rows and columns of the weights that float16 cannot hold."""
    found, count, first_row = [torch.empty(0, 2, dtype=torch.long)], 0, 0
    for block in matrix.split(256):  # Small enough to stay in the CPU's cache.
        if (error := block - block.half().float()).abs().amax() != 0:
            found.append(error.nonzero() + torch.tensor([first_row, 0]))
            count += len(found[-1])
        if count > _MOST_OUTLIERS * matrix.numel():
            raise DoesNotFit
        first_row += len(block)
    rows, columns = torch.cat(found).T
    return rows, columns


Form = type[Linear | OneDnnLinear | HalfWidthLinear]


def forms_for(device: str) -> list[Form]:
    """Fastest first."""
    on_x86 = device == "cpu" and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return [HalfWidthLinear, OneDnnLinear, Linear] if on_x86 else [Linear]


class Packer:
    """Puts each matrix of one network into the first of `forms` that holds it exactly."""

    def __init__(self, forms: Sequence[Form], device: str) -> None:
        self.forms, self.device = forms, device
        self.bytes_by_form: Counter[str] = Counter()

    @property
    def nbytes(self) -> int:
        return self.bytes_by_form.total()

    @property
    def main_form(self) -> str:
        return max(self.bytes_by_form, key=self.bytes_by_form.__getitem__, default=Linear.form)

    def linear(self, weight: Tensor, bias: Tensor | None) -> torch.nn.Module:
        for form in self.forms:
            try:
                packed = form(weight.to(self.device), None if bias is None else self.float32(bias))
            except DoesNotFit:
                continue
            self.bytes_by_form[form.form] += packed.nbytes
            return packed
        raise DoesNotFit

    def float32(self, tensor: Tensor) -> Tensor:
        """Always a copy, so that the weights file need not stay mapped."""
        return tensor.to(self.device, torch.float32, copy=True)
