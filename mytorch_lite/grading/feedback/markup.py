"""Turns the parts of a notebook into HTML that needs no script and no network."""

import base64
import re
from contextlib import suppress
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup
from mistune import HTMLRenderer
from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer


def markdown(text: str, attachments: Any = None, folder: Path | None = None) -> Markup:
    """Render Markdown. HTML in it works only in the course's own text, which has a `folder`."""
    renderer = _Renderer(
        escape=folder is None,
        allow_harmful_protocols=False,
        embed_images=folder is not None,
        path=str(folder or ""),
        attachments=attachments,
        exclude_anchor_links=True,
    )
    try:
        return Markup(MarkdownWithMath(renderer=renderer).render(text))
    except Exception:  # such as a missing attachment, or lists nested past Python's stack
        return plain(text)


def plain(text: str, kind: str = "") -> Markup:
    return Markup('<pre class="{}">{}</pre>').format(kind, strip_ansi(text))


def code(source: str) -> Markup:
    return Markup(highlight(source, PythonLexer(), HtmlFormatter()))


def output(shown: NotebookNode) -> Markup:
    if shown.output_type == "stream":
        return plain(shown.text)
    if shown.output_type == "error":
        return plain("\n".join(shown.traceback), "error")
    data = shown.data
    if "text/html" in data:
        return Markup(data["text/html"])
    if "image/svg+xml" in data:
        return _picture("image/svg+xml", base64.b64encode(data["image/svg+xml"].encode()).decode())
    for kind in ("image/png", "image/jpeg", "image/gif"):
        if kind in data:
            return _picture(kind, data[kind])
    for kind in ("text/markdown", "text/latex"):
        if kind in data:
            return markdown(data[kind])
    return plain(data.get("text/plain", ""))


def _picture(kind: str, encoded: str) -> Markup:
    tag = Markup('<img alt="A picture that the cell drew" src="data:{};base64,{}">')
    return tag.format(kind, encoded)


class _Renderer(IPythonRenderer):
    def inline_math(self, body: str) -> str:
        return _formula(body, "inline")

    def block_math(self, body: str) -> str:
        return _formula(body, "block")

    def latex_environment(self, name: str, body: str) -> str:
        return _formula(f"\\begin{{{name}}}{body}\\end{{{name}}}", "block")

    def block_html(self, html: str) -> str:
        # nbconvert's would close each open tag, and so empty every folded hint.
        return HTMLRenderer.block_html(self, html)

    def inline_html(self, html: str) -> str:
        return HTMLRenderer.inline_html(self, html)

    def safe_url(self, url: str) -> str:
        return escape(url) if url.startswith("data:image/") else super().safe_url(url)


def _formula(latex: str, display: str) -> str:
    """Convert LaTeX to MathML, which browsers draw. If that fails, show it as it was typed."""
    # latex2mathml knows `aligned` by this name. It has no common base for its errors.
    known = re.sub(r"(\\(?:begin|end))\{(?:aligned|align)\}", r"\1{align*}", latex)
    with suppress(Exception):
        formula = convert_to_element(known, display=display)
        _space_function_names(formula)
        markup = tostring(formula, encoding="unicode")
        # It leaves symbols as character references in the text. Its own `convert` would also
        # turn the "<" of a student's \text{<b>} into a tag.
        return markup.replace("&amp;#x", "&#x")
    return f"<code>{escape(latex)}</code>"


def _space_function_names(formula: Element) -> None:
    """Put a space after a function's name, so that a browser shows "log a" and not "loga"."""
    for row in formula.iter("mrow"):
        for name, argument in pairwise(row):
            is_name = name.tag == "mi" and re.fullmatch("[a-z]{2,}", name.text or "")
            if is_name and argument.tag != "mo":
                name.set("style", "padding-right:.17em")
