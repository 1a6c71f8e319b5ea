"""How Sphinx builds the manual as a site. Its source is the whole checkout, so that links work as they do there."""

import re
import shutil

import qnlpc

project, release = "qnlpc", qnlpc.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme, html_title = "furo", "qnlpc"
html_show_copyright = html_show_sourcelink = False
myst_heading_anchors = 3
default_role = "literal"
smartquotes = False
autodoc_member_order, autodoc_typehints = "bysource", "description"
autodoc_default_options = {"undoc-members": True, "exclude-members": "set_fit_request, set_score_request"}
autodoc_typehints_description_target = "documented"
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "grammars/english/*.md"]


def fill_in(app, name, source):
    """The contents are the pages that the README lists, and the reference has every public name."""
    if name == root_doc:
        pages = dict.fromkeys(re.findall(r"\]\(([\w/-]+)\.md\)", source[0].partition("\n## Manual\n")[2]))
        source[0] += "\n".join(["", "```{toctree}", ":hidden:", *pages, "```"])
    elif name == "docs/reference":
        for public in sorted({*qnlpc.__all__, "Classifier", "SentenceLayer"}, key=str.lower):
            entry = (
                f"autoclass:: qnlpc.{public}\n   :members:" if public[0].isupper() else f"autofunction:: qnlpc.{public}"
            )
            source[0] += f"\n```{{eval-rst}}\n.. {entry}\n```\n"


def add_index(app, error):
    if not error:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", fill_in)
    app.connect("build-finished", add_index)
