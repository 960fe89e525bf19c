"""Binder and Colab, which follow one setting: ``repository.url`` in _config.yml.

As a Sphinx extension, this adds the buttons. The theme fails on buttons that have no address.
"""

from typing import Any

import nbformat

BUTTONS = {
    "binderhub_url": "https://mybinder.org",
    "colab_url": "https://colab.research.google.com",
    "notebook_interface": "jupyterlab",
}
CELL_ID = "install-on-colab"
INSTALL = """import sys

if "google.colab" in sys.modules:
    %pip install --quiet "circuitbook @ git+{address}" """


def set_install_cell(notebook: nbformat.NotebookNode, address: str) -> None:
    """Give a chapter a hidden cell that installs the library, since Colab opens the file alone."""
    notebook.cells = [cell for cell in notebook.cells if cell.id != CELL_ID]
    if address:
        source = INSTALL.format(address=address.rstrip("/")).rstrip()
        cell = nbformat.v4.new_code_cell(source, id=CELL_ID, metadata={"tags": ["remove-cell"]})
        notebook.cells.insert(1, cell)


def _add_buttons(app: Any, config: Any) -> None:
    options = config.html_theme_options
    options["launch_buttons"] = BUTTONS if options["repository_url"] else {}
    options["use_repository_button"] = bool(options["repository_url"])


def setup(app: Any) -> dict[str, bool]:
    app.connect("config-inited", _add_buttons)
    return {"parallel_read_safe": True}
