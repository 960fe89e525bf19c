"""Shared test settings. In CI, a skipped test fails unless it needs a GPU."""

import os

import pytest
import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    # The tests' tensors are small, and threads that wait on a busy core are very slow.
    torch.set_num_threads(1)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")


def fail_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI") and "gpu" not in report.keywords:
        report.outcome = "failed"
        report.longrepr = f"CI may skip only GPU tests: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped_in_ci((yield))
