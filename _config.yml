title: Emergent Circuits
author: the Emergent Circuits contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", _build, "**.ipynb_checkpoints", benchmarks, lib, tests, tools, vendor]

execute:
  # A cache would keep stale output after an edit to the library.
  execute_notebooks: force
  timeout: 600
  stderr_output: error

bibtex_bibfiles:
  - book/references.bib
  - book/schema/references.bib

html:
  favicon: book/assets/favicon.svg

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

repository:
  # The project's address on GitHub. Setting it adds Binder and Colab buttons; then `make refresh`.
  url: ""
  branch: main

sphinx:
  recursive_update: true
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon]
  local_extensions:
    launch: tools
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    default_role: code
    napoleon_use_ivar: true
    # Keeps the underscore that ends a fitted attribute's name.
    strip_signature_backslash: true
    bibtex_reference_style: author_year
    html_static_path: [vendor, book/assets]
    html_theme_options:
      # The sidebar already has a search box.
      navbar_persistent: []
    html_context: {default_mode: auto}
    html_css_files: [book.css]
    mathjax_path: tex-svg-full.js
    # Sliders carry their own HTML, so pages need no widget scripts.
    nb_ipywidgets_js: {}
    nb_mime_priority_overrides:
      - [html, application/vnd.jupyter.widget-view+json, null]
    nb_execution_show_tb: true
