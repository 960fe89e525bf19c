import shutil
import subprocess

import numpy as np
import pytest

from circuitbook.datasets import data_folder
from circuitbook.schema.experiments import Splits
from circuitbook.schema.footage import load_footage
from circuitbook.schema.runs.trial import Trial


@pytest.fixture(scope="session")
def footage():
    return load_footage()


@pytest.fixture(scope="session", params=["concatenated", "change"])
def sides(request):
    """The training and test clips of one real split, as each of the two inputs."""
    return Trial(Splits(request.param), number=123_456).examples()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def raw_file():
    def find(relative_path):
        path = data_folder() / relative_path
        if not path.exists():
            pytest.skip(f"{relative_path} is not in CIRCUITBOOK_DATA")
        return path

    return find


@pytest.fixture(scope="session")
def embedder():
    from circuitbook.datasets import DataError
    from circuitbook.schema.embedding import Embedder

    try:
        return Embedder()
    except DataError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def ffmpeg(tmp_path_factory):
    """Run ffmpeg in a temporary folder, and return the file that its last argument names."""
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    folder = tmp_path_factory.mktemp("films")

    def run(arguments):
        subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments.split()], cwd=folder, check=True)
        return folder / arguments.split()[-1]

    return run


@pytest.fixture(scope="session")
def film(ffmpeg):
    """100 frames at 25 a second, with one cut, at frame 50."""
    return ffmpeg(
        "-f lavfi -i testsrc2=s=320x180:r=25:d=2 -f lavfi -i smptebars=s=320x180:r=25:d=2 "
        "-filter_complex concat=n=2 -pix_fmt yuv420p base.mp4"
    )
