"""The manual as a site, which `make docs` builds. Its root is the repository's, as on disk."""

import logging

# The theme turns on logging, and PyTensor then chatters as it loads.
logging.getLogger("pytensor.configparser").setLevel(logging.WARNING)

project = "dtm-pymc"
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "data/README.md", "docs/*.md", "docs/*.rst"]
exclude_patterns = [".*", "build"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

myst_enable_extensions = ["html_image"]
myst_heading_anchors = 3
default_role = "py:obj"
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_use_ivar, napoleon_use_param = True, False

html_theme = "furo"
html_title = project
html_show_copyright = False
