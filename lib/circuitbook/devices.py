"""Refuse a device that is not there before any work starts."""

import re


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
