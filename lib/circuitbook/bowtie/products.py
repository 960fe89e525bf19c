"""Matrix products, by the quickest route for the device and the data.

Every route computes the same sums in the tensors' own precision, less terms that are zero.
"""

import torch
from torch import Tensor

# Below this many multiplications, oneDNN's set-up costs more than it saves.
SMALL_PRODUCT = 2**21
# Below this many, so does looking for zeros.
LARGE_PRODUCT = 2**24
# oneDNN compiles a kernel for each shape, so sizes that vary are rounded up to a multiple of this.
SHAPE_STEP = 16
HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"


def affine(left: Tensor, right: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    """Return ``left @ right + bias``, rectified if asked, for one network or a stack."""
    if (
        HAS_AVX512
        and left.is_cpu
        and left.ndim == 2
        and left.dtype == torch.float32
        and left.shape[0] * right.numel() >= SMALL_PRODUCT
        and torch.backends.mkldnn.is_available()
        and torch.backends.mkldnn.enabled
    ):
        # On AMD processors, torch's default library reaches half of oneDNN's rate.
        fused = "relu" if relu else "none"
        return torch.ops.mkldnn._linear_pointwise.default(left, right.T, bias, fused, [], "")
    if bias is None:
        result = left @ right
    elif left.ndim == 2:
        result = torch.addmm(bias, left, right)
    else:
        result = torch.baddbmm(bias[:, None], left, right)
    return result.relu_() if relu else result


def gate(error: Tensor, activity: Tensor) -> Tensor:
    """Zero the error, in place, wherever a ReLU unit did not fire."""
    return torch.ops.aten.threshold_backward.grad_input(error, activity, 0, grad_input=error)


def columns(matrix: Tensor, index: Tensor) -> Tensor:
    return matrix.gather(1, index.expand(matrix.shape[0], -1))


def worth_searching(batch: Tensor, weight: Tensor) -> bool:
    """Whether skipping zeros can pay. Counting them stalls a GPU, and a stack's do not line up."""
    return batch.is_cpu and batch.ndim == 2 and batch.shape[0] * weight.numel() >= LARGE_PRODUCT


def above(sizes: Tensor, share: float) -> Tensor | None:
    """Index the sizes above a share of the largest, or return None if that is nearly all."""
    values = sizes.numpy()
    small = values <= share * values.max()  # False throughout if there is a NaN, which must show
    count = ((~small).sum() // SHAPE_STEP + 1) * SHAPE_STEP
    if count >= 0.85 * len(values):
        return None
    return torch.from_numpy(small.argsort(kind="stable")[:count])


class Dense:
    """A layer's activity or error, of shape ``(n_stimuli, n_units)``, and its products."""

    def __init__(self, values: Tensor) -> None:
        self.values = values

    def times(self, matrix: Tensor, bias: Tensor | None = None) -> Tensor:
        return affine(self.values, matrix, bias)

    def transpose_times(self, matrix: Tensor) -> Tensor:
        return affine(self.values.mT, matrix)

    def error(self, next_error: Tensor, weight: Tensor) -> "Dense":
        """Carry the next layer's error back through `weight`, to the units that fired."""
        return Dense(gate(affine(next_error, weight.mT), self.values))

    def unit_sums(self) -> Tensor:
        return self.values.sum(-2)
