"""A report as HTML, for both of JupyterLab's themes and for exported pages.

Styles are inline, because JupyterLab strips style sheets from a notebook that it does not trust.
"""

import re
from html import escape

from mytorch_lite.checks.showing.arrays import MARK, PLAIN, UNMARK
from mytorch_lite.checks.showing.report import Comparison, Panel, Place, Report
from mytorch_lite.course.palette import BLUE, GREEN, GREY, RED, tint

# A failed check must end in an error, for nbgrader. Its red strip adds nothing to the report.
_HIDE_ERROR = (
    "<style>.jp-OutputArea-child:has(.mytorch-failed) + "
    '.jp-OutputArea-child:has([data-mime-type="application/vnd.jupyter.stderr"])'
    "{display:none}</style>"
)


def confirmation(message: str) -> str:
    return _card(GREEN, f"<b>Passed.</b> {_prose(message)}")


def notice(message: str) -> str:
    return _card(GREY, _prose(message))


def as_html(report: Report) -> str:
    card = notice(report.headline) if report.unwritten else _card(RED, _sections(report))
    return f'<div class="mytorch-failed">{card}</div>{_HIDE_ERROR}'


def _sections(report: Report) -> str:
    sections = [f"<b>{_prose(report.headline)}</b>"]
    sections += [f"<div>{_prose(fact)}</div>" for fact in report.facts]
    if report.mistake:
        name = f"<b>{report.heading}: {escape(report.mistake.name)}.</b>"
        style = f"margin-top:8px;padding:6px 10px;background-color:{tint(BLUE, 16)}"
        sections.append(f'<div style="{style}">{name} {_prose(report.mistake.advice)}</div>')
    sections += map(_place, report.places)
    if report.call:
        inputs = _row([_panel(panel) for panel in report.inputs])
        sections.append(_section(report.tally, _code(report.call) + inputs))
    if report.comparisons:
        sections.append(_row([_comparison(comparison) for comparison in report.comparisons]))
    if report.printed:
        sections.append(_section("On this input your code printed:", _code(report.printed)))
    if report.footnotes:
        notes = "<br>".join(map(_prose, report.footnotes))
        sections.append(f'<div style="margin-top:8px;font-size:90%;opacity:0.8">{notes}</div>')
    return "".join(sections)


def _place(place: Place) -> str:
    code = _code(place.code) if place.code else ""
    return _section(place.title, code + _row([_prose(each) for each in place.variables]))


def _card(colour: str, content: str) -> str:
    style = (
        f"border-left:4px solid {colour};background-color:{tint(colour, 7)};"
        "padding:8px 14px;max-width:860px;line-height:1.5"
    )
    return (
        f'<div class="mytorch-check mathjax_ignore tex2jax_ignore" style="{style}">{content}</div>'
    )


def _prose(text: str) -> str:
    code = r'<code style="background-color:transparent;padding:0">\1</code>'
    return re.sub(r"`([^`]+)`", code, escape(text, quote=False))


def _section(title: str, content: str) -> str:
    return f'<div style="margin-top:8px">{_prose(title)}{content}</div>'


def _row(items: list[str]) -> str:
    style = "display:inline-block;vertical-align:top;margin-right:28px;max-width:100%"
    return "<div>" + "".join(f'<div style="{style}">{item}</div>' for item in items) + "</div>"


def _code(text: str, colour: str = RED) -> str:
    mark = f'<span style="background-color:{tint(colour, 35)};font-weight:bold">'
    marked = (
        escape(text.replace(PLAIN, ""), quote=False).replace(MARK, mark).replace(UNMARK, "</span>")
    )
    style = "margin:2px 0;padding:0;background-color:transparent;white-space:pre;overflow:auto"
    return f'<pre style="{style}">{marked}</pre>'


def _panel(panel: Panel, colour: str = RED) -> str:
    title = (
        f'<b>{escape(panel.title)}</b> <span style="opacity:0.75">{escape(panel.caption)}</span>'
    )
    return f'<div style="margin-top:4px;font-size:90%">{title}</div>{_code(panel.body, colour)}'


def _comparison(comparison: Comparison) -> str:
    panels = _row([_panel(comparison.yours), _panel(comparison.expected, GREEN)])
    return _section(f"{comparison.label}:", panels)
