"""Turns shapes into HTML. It needs no script, because hover effects are made with CSS alone."""

import re
from html import escape

from mytorch_lite.course.palette import CODE_FONT, GREEN, GREY, INK, PAPER, RED, TEXT_FONT, tint
from mytorch_lite.widgets.toolkit.svg import Shapes, join, printable

WIDTH = 860  # what a notebook offers on a laptop
SMALLEST_SCALE = 0.9  # on a narrower page a picture shrinks this far, and then it scrolls

_POINTED_AT = ":is(:hover,:focus-visible)"
_NOT_MATHS = "tex2jax_ignore mathjax_ignore"  # so that a typed "$x$" stays as typed
_TONES = {"plain": GREY, "good": GREEN, "bad": RED}

DRAWING_STYLE = (
    f".mt-picture{{font-family:{TEXT_FONT};background:{PAPER};cursor:default}}"
    ".mt-picture text{dominant-baseline:central;white-space:pre}"
    f".mt-picture .mt-code{{font-family:{CODE_FONT}}}"
)
_LINK_STYLE = (
    ".mt-picture [data-lit]{transition:opacity .12s .04s;outline:none}"
    ".mt-picture [data-key] rect{pointer-events:all}"
    ".mt-picture .mt-cell rect{stroke:var(--mt-ring,none);stroke-width:var(--mt-ring-width,1)}"
    f":where(.mt-picture:has([data-key]{_POINTED_AT}) [data-lit]){{opacity:.4}}"
)


def linked(shapes: Shapes, key: str | None, *also: str, tip: str = "") -> str:
    """Link `shapes` to `key`: pointing at them lights up that key's shapes, and fades the rest.

    They light up for the keys in `also` too. If `key` is None, pointing at them does nothing.
    A key is made of letters, digits, - and _. `tip` is a tooltip. Do not nest links.
    """
    keys = escape(" ".join([key, *also] if key else also))
    source = f' data-key="{escape(key)}"' if key else ""
    title = f"<title>{escape(printable(tip))}</title>" if tip else ""
    return f'<g{source} data-lit="{keys}">{title}{join(shapes)}</g>'


def picture(shapes: Shapes, width: float, height: float, description: str) -> str:
    """Return the HTML of a drawing. `description` says in words what it shows."""
    body = join(shapes)
    keys = list(dict.fromkeys(re.findall(r'<g data-key="([\w-]+)"', body)))
    for key in keys:  # one tab stop for each key is enough to reach every link by keyboard
        body = body.replace(f'<g data-key="{key}"', f'<g tabindex="0" data-key="{key}"', 1)
    fit = f"display:block;max-width:100%;min-width:{width * SMALLEST_SCALE:.0f}px;height:auto"
    return (
        f'<div class="{_NOT_MATHS}" style="overflow:auto">'
        f"<style>{DRAWING_STYLE}{_LINK_STYLE}{_lighting(keys)}</style>"
        f'<svg class="mt-picture" role="group" aria-label="{escape(description)}" '
        f'width="{width:g}" height="{height:g}" style="{fit}" viewBox="0 0 {width:g} {height:g}">'
        f"{body}</svg></div>"
    )


def note(message: str, tone: str = "plain") -> str:
    """Return a paragraph to put beside a picture. `tone` is "plain", "good" or "bad".

    Names in `backticks` are set as code.
    """
    edge = _TONES[tone]
    code = r'<code style="display:inline-block;background-color:transparent;padding:0">\1</code>'
    words = re.sub(r"`([^`]+)`", code, escape(message))
    style = (  # only what an untrusted notebook keeps
        f"box-sizing:border-box;max-width:{WIDTH}px;margin:6px 0;padding:6px 12px;"
        f"border-left:3px solid {edge};background-color:{tint(edge, 10)};"
        "font-size:13px;line-height:1.5;word-wrap:break-word"
    )
    return f'<div class="mt-note {_NOT_MATHS}" role="status" style="{style}">{words}</div>'


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" + "s" * (number != 1)


def _lighting(keys: list[str]) -> str:
    # Each selector starts at the picture that holds the pointer, so no other picture reacts.
    lit = ",".join(
        f'.mt-picture:has([data-key="{key}"]{_POINTED_AT}) [data-lit~="{key}"]' for key in keys
    )
    return f"{lit}{{opacity:1;--mt-ring:{INK};--mt-ring-width:2}}" if keys else ""
