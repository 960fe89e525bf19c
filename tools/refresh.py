"""Rerun chapters, keep their text outputs, and rewrite the references of changed figures.

Also redraws the README's picture.

Usage: python tools/refresh.py [NOTEBOOK ...]   (default: every chapter)
"""

import os
import sys
from pathlib import Path

import nbformat
import yaml
from launch import set_install_cell
from nbclient import NotebookClient

from circuitbook.bowtie.figures.emergence import shapes
from circuitbook.display import png

ROOT = Path(__file__).resolve().parents[1]
ADDRESS = yaml.safe_load((ROOT / "_config.yml").read_text())["repository"]["url"]
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    set_install_cell(notebook, ADDRESS)
    NotebookClient(
        notebook,
        timeout=600,
        record_timing=False,
        store_widget_state=False,
        resources={"metadata": {"path": path.parent}},
    ).execute()
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if "data" in output:
                output.data, output.metadata = {"text/plain": output.data["text/plain"]}, {}
    nbformat.write(notebook, path)


if __name__ == "__main__":
    os.environ["CIRCUITBOOK_UPDATE_FIGURES"] = str(ROOT / "tests" / "figure_references")
    for chapter in [Path(name) for name in sys.argv[1:]] or sorted(ROOT.glob("book/**/*.ipynb")):
        if ".ipynb_checkpoints" not in chapter.parts:
            print(chapter, file=sys.stderr)
            refresh(chapter)
    (ROOT / "book" / "assets" / "shapes.png").write_bytes(png(shapes()))
