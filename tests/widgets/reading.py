"""Reads a picture back from its HTML, as a viewer would."""

from base64 import b64decode
from typing import NamedTuple

from bs4 import BeautifulSoup


class Cell(NamedTuple):
    text: str
    x: float
    y: float
    wrong: bool


def parsed(html):
    return BeautifulSoup(html, "html.parser")


def stored_drawing(html):
    """The SVG file behind a still picture's image."""
    return b64decode(parsed(html).img["src"].partition(",")[2]).decode()


def texts(html):
    return [text.text for text in parsed(html).find_all("text")]


def message(html):
    return " ".join(note.text for note in parsed(html).select(".mt-note"))


def description(html):
    return parsed(html).svg["aria-label"]


def cells(html):
    """Every cell, from top to bottom and from left to right."""
    found = []
    for cell in parsed(html).select(".mt-cell"):
        x, y = float(cell.find("text")["x"]), float(cell.find("text")["y"])
        for group in cell.find_parents(transform=True):
            dx, dy = map(float, group["transform"].removeprefix("translate(")[:-1].split())
            x, y = x + dx, y + dy
        mark = cell.find_next_sibling()
        found.append(Cell(cell.text, x, y, bool(mark) and mark.get("class") == ["mt-wrong"]))
    return sorted(found, key=lambda cell: (cell.y, cell.x))


def rows(html, left=0, right=10_000):
    """The labels of the cells between `left` and `right`, a list for each row that has any."""
    levels = {}
    for cell in cells(html):
        if cell.text and left <= cell.x < right:
            levels.setdefault(cell.y, []).append(cell.text)
    return list(levels.values())


def lit_by(html, key):
    """The text of whatever lights up for `key`."""
    groups = parsed(html).select(f'[data-lit~="{key}"]')
    return [text.text for group in groups for text in group.find_all("text")]
