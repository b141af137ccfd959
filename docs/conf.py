"""Sphinx's settings for `make docs`. The site opens from disk, and needs no network."""

project = html_title = "Credent"
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]

myst_heading_anchors = 3  # so that a link to a heading is the same here as on a code host
smartquotes = False  # they would turn --flag into a dash

default_role = "py:obj"  # `name` in a docstring is code, and a link if it is a public name
autodoc_typehints = "none"  # the docstrings give the types, with their shapes
autodoc_member_order = "groupwise"
autodoc_default_options = {
    "members": True,
    # scikit-learn adds these to every estimator.
    "exclude-members": "get_metadata_routing, set_fit_request, set_predict_request, "
    "set_score_request",
}
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_show_copyright = html_copy_source = False
