"""A report as plain text: for scripts, Validate and the gradebook."""

from itertools import zip_longest
from textwrap import fill, indent

from mytorch_lite.checks.showing.arrays import MARK, PLAIN, UNMARK
from mytorch_lite.checks.showing.report import Comparison, Panel, Place, Report

_WIDTH = 88


def as_text(report: Report) -> str:
    sections = ["\n".join([report.headline, *report.facts])]
    if report.mistake:
        advice = fill(report.mistake.advice, _WIDTH)
        sections.append(f"{report.heading}: {report.mistake.name}\n{advice}")
    sections += map(_place, report.places)
    if report.call:
        sections.append(
            _section(report.tally, "\n".join([report.call, *map(_input, report.inputs)]))
        )
    sections += map(_comparison, report.comparisons)
    if report.printed:
        sections.append(_section("On this input your code printed:", report.printed.rstrip()))
    if report.footnotes:
        sections.append("\n".join(report.footnotes))
    return "\n\n".join(sections)


def _place(place: Place) -> str:
    lines = []
    for line in place.code.splitlines():
        lines.append(line.replace(MARK, "").replace(UNMARK, ""))
        if MARK in line:
            start, end = line.index(MARK), line.index(UNMARK) - 1
            lines.append(" " * start + "^" * (end - start))
    return _section(place.title, "\n".join([*lines, *place.variables]))


def _section(title: str, body: str) -> str:
    return f"{title}\n{indent(body, '    ')}".rstrip()


def _input(panel: Panel) -> str:
    return _side_by_side(f"{panel.title}, {panel.caption}:", panel.body, gap=1)


def _comparison(comparison: Comparison) -> str:
    def column(panel: Panel) -> str:
        body = panel.body.replace(MARK, "").replace(UNMARK, "*").replace(PLAIN, " ")
        return f"{panel.title}: {panel.caption}\n{body}"

    legend = " (* marks a difference)" if MARK in comparison.yours.body else ""
    columns = _side_by_side(column(comparison.yours), column(comparison.expected), gap=5)
    if max(map(len, columns.splitlines())) > _WIDTH:
        columns = f"{column(comparison.yours)}\n{column(comparison.expected)}"
    return _section(f"{comparison.label}{legend}:", columns)


def _side_by_side(left: str, right: str, gap: int) -> str:
    width = max(map(len, left.splitlines())) + gap
    rows = zip_longest(left.splitlines(), right.splitlines(), fillvalue="")
    return "\n".join((a.ljust(width) + b).rstrip() for a, b in rows)
