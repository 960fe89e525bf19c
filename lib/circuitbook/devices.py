"""Which devices this machine has, and which precisions they compute in."""

import re

PRECISIONS = ("float32", "bfloat16")


def check_device(name: str, here: bool = True) -> str:
    """Return the name if it is the CPU or a CUDA device, which if `here` this machine must have."""
    if name == "cpu":
        return name
    match = re.fullmatch(r"cuda(?::(\d+))?", name)
    if match is None:
        raise ValueError(f"The device is cpu, cuda or cuda:N; got {name!r}.")
    if not here:
        return name
    import torch

    if int(match[1] or 0) >= (count := torch.cuda.device_count()):
        raise ValueError(f"There is no device {name}: torch finds {count} CUDA devices. Use cpu.")
    return name


def check_precision(name: str) -> str:
    if name not in PRECISIONS:
        raise ValueError(f"The precision is {' or '.join(PRECISIONS)}; got {name!r}.")
    return name


def has_bfloat16(device: str) -> bool:
    """Whether the hardware computes in bfloat16. Emulated, it is far slower than float32."""
    import torch

    if torch.device(device).type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()
