"""A slider in a live JupyterLab, where Python draws each frame."""

import json
import os
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

CELL = """
from pathlib import Path
from circuitbook.bowtie.figures.emergence import counts_at
from circuitbook.display import explore

def draw(threshold):
    Path("drawn").write_text(str(threshold))
    return counts_at(threshold)

explore("live", draw, [0.1, 0.5, 1.0], label="Threshold", alt="Counts.", caption="Counts.")
"""


@pytest.fixture
def lab(tmp_path):
    """Serve a folder of one notebook, with settings of its own, and return the notebook's URL."""
    kernel = {"name": "python3", "display_name": "Python 3"}
    cells = [nbformat.v4.new_code_cell(CELL)]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, tmp_path / "live.ipynb")
    folders = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    environment = os.environ | {name: str(tmp_path / name) for name in folders}
    environment.pop("CIRCUITBOOK_CHECK_FIGURES", None)
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    offline = ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    offline += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [sys.executable, "-m", "jupyterlab", *options, *offline]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            while not list(tmp_path.glob("*/jpserver-*-open.html")):
                assert server.poll() is None, "JupyterLab did not start"
                time.sleep(0.1)
            about = json.loads(next(tmp_path.glob("*/jpserver-*.json")).read_text())
            yield f"{about['url']}lab/tree/live.ipynb?token={about['token']}"
        finally:
            server.terminate()


def test_python_redraws_the_figure_when_the_slider_moves(browser, lab, tmp_path):
    with browser.new_page() as page:
        page.set_default_timeout(120_000)
        page.goto(lab)
        page.get_by_text("| Idle").wait_for()
        page.locator(".jp-Cell .cm-content").first.click()
        page.keyboard.press("Control+Enter")
        image = page.locator(".jupyter-widgets img[alt='Counts.']")
        before = image.get_attribute("src")
        (tmp_path / "drawn").unlink()

        page.locator(".noUi-handle").press("ArrowRight")

        expect(image).not_to_have_attribute("src", before, timeout=60_000)
        assert (tmp_path / "drawn").read_text() == "0.5"
