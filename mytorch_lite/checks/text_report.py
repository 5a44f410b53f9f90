"""A report as plain text: for scripts, Validate and the gradebook."""

import re
from itertools import zip_longest
from textwrap import fill, indent

from mytorch_lite.checks.arrays import MARK, PLAIN, UNMARK
from mytorch_lite.checks.report import Comparison, Panel, Report

_MISTAKE = "Likely mistake: "
_WIDTH = 88


def as_text(report: Report) -> str:
    sections = [report.headline]
    for line in report.lines:
        sections.append(_section(f"Line {line.number}, in your {line.function}:", line.source))
    if report.call:
        sections.append(
            _section(report.tally, "\n".join([report.call, *map(_input, report.inputs)]))
        )
    sections += map(_comparison, report.comparisons)
    if report.printed:
        sections.append(_section("On this input your code printed:", report.printed.rstrip()))
    if report.mistake:
        sections.append(f"{_MISTAKE}{report.mistake.name}\n{fill(report.mistake.advice, _WIDTH)}")
    return "\n\n".join(sections)


def mistake_named_in(text: str) -> str | None:
    """Read the name of the mistake back from a report's text."""
    names = re.findall(f"^{_MISTAKE}(.+)$", text, re.MULTILINE)
    return names[-1] if names else None


def _section(title: str, body: str) -> str:
    return f"{title}\n{indent(body, '    ')}"


def _input(panel: Panel) -> str:
    return _side_by_side(f"{panel.title}, {panel.caption}:", panel.body, gap=1)


def _comparison(comparison: Comparison) -> str:
    def column(panel: Panel) -> str:
        body = panel.body.replace(MARK, "").replace(UNMARK, "*").replace(PLAIN, " ")
        return f"{panel.title}: {panel.caption}\n{body}"

    legend = " (* marks a difference)" if MARK in comparison.yours.body else ""
    columns = _side_by_side(column(comparison.yours), column(comparison.expected), gap=5)
    return _section(f"{comparison.label}{legend}:", columns)


def _side_by_side(left: str, right: str, gap: int) -> str:
    width = max(map(len, left.splitlines())) + gap
    rows = zip_longest(left.splitlines(), right.splitlines(), fillvalue="")
    return "\n".join((a.ljust(width) + b).rstrip() for a, b in rows)
