"""Sphinx's settings. `make site` builds from the repository's root, to take in the notices."""

project = html_title = "glassloop"
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "NOTICE.md", "docs/*.md"]
extensions = ["myst_parser", "sphinx.ext.autodoc"]
myst_heading_anchors = 4
default_role = "literal"
autodoc_member_order, autodoc_typehints = "bysource", "none"
html_theme = "furo"
html_show_copyright = html_show_sourcelink = html_copy_source = False
