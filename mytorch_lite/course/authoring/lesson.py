"""Reads a lesson's source, in jupytext's percent format, and checks its markers.

# %% [markdown]                               prose; the first starts with the `# Title`
# %% tags=["setup"]                           imports and given code that answers need
# %%                                          an example
# %% tags=["picture"]                         a widget or a plot
# %% tags=["slow"]                            never run by grading, progress or export
# %% exercise="Cat"                           empty for an exercise of the framework
# %% check="Cat" part="forward" points=2      empty; part is optional
# %% [markdown] question="why_sort" points=1  the model answer to the question above
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mytorch_lite.course.errors import UserError

_MARKER = re.compile(r"^(?=# ?%%)", re.MULTILINE)
_TAGS = ("setup", "picture", "slow")
_OPTIONS = {
    "exercise": {"exercise"},
    "check": {"check", "part", "points"},
    "question": {"question", "points"},
}


@dataclass(frozen=True)
class LessonCell:
    kind: str  # prose, example, one of _TAGS, or one of _OPTIONS
    body: str
    place: str  # file and line, for messages
    name: str = ""
    part: str | None = None
    points: float = 0


def read_lesson(path: Path) -> list[LessonCell]:
    try:
        header, *chunks = _MARKER.split(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not saved as UTF-8: {error}") from error
    if header.strip() and _parse(header):
        raise UserError(f"{path}, line 1: a lesson begins with the marker `# %% [markdown]`")
    cells, line = [], 1 + header.count("\n")
    for chunk in chunks:
        place = f"{path}, line {line}"
        try:
            cells.append(_read_cell(chunk, place))
        except UserError as error:
            raise UserError(f"{place}: {error}\n    {chunk.splitlines()[0]}") from error
        line += chunk.count("\n")
    if not cells or cells[0].kind != "prose" or not cells[0].body.startswith("# "):
        raise UserError(f"{path}, line 1: a lesson begins with a Markdown cell and its `# Title`")
    return cells


def _parse(text: str) -> list[Any]:
    import jupytext  # slow to load, and only authors need it

    # With comment_magics, a comment such as "# cat joins them" would become a shell command.
    percent = {"extension": ".py", "format_name": "percent", "comment_magics": False}
    return jupytext.reads(text, percent).cells


def _read_cell(chunk: str, place: str) -> LessonCell:
    if not re.match(r"# ?%%(\s|$)", chunk):
        raise UserError("a marker needs a space after `# %%`")
    cell = _parse(chunk)[0]
    options = {key: value for key, value in cell.metadata.items() if not key.startswith("lines_to")}
    body = cell.source.strip("\n")
    if "title" in options or "incorrectly_encoded_metadata" in options or cell.cell_type == "raw":
        raise UserError('cannot read this marker; write options as name="text" or points=2')

    kind = next((key for key in _OPTIONS if key in options), None)
    allowed = _OPTIONS[kind] if kind else {"tags"} if cell.cell_type == "code" else set()
    if unknown := sorted(options.keys() - allowed):
        raise UserError(f"`{unknown[0]}` is not an option of this kind of cell")
    if kind is None:
        plain = "prose" if cell.cell_type == "markdown" else _tag(options.get("tags", []))
        return LessonCell(plain, body, place)

    if (cell.cell_type == "markdown") != (kind == "question"):
        raise UserError("a question is a [markdown] cell; an exercise or a check is a code cell")
    if kind == "check" and body.strip():
        raise UserError("a check cell must be empty: `build` writes it")
    if kind == "question" and not body.strip():
        raise UserError("a question cell must hold the model answer")
    if (part := options.get("part")) not in (None, "forward", "backward"):
        raise UserError('part is "forward" or "backward"; leave it out to check both')
    points = 0 if kind == "exercise" else _points(options.get("points"))
    return LessonCell(kind, body, place, _name(options, kind), part, points)


def _tag(tags: Any) -> str:
    if not isinstance(tags, list) or any(tag not in _TAGS for tag in tags):
        raise UserError(f'write tags=["NAME"], with one of: {", ".join(_TAGS)}')
    if "setup" in tags and len(tags) > 1:
        raise UserError("a set-up cell takes no other tag")
    return "slow" if "slow" in tags else next(iter(tags), "example")


def _name(options: dict[str, Any], key: str) -> str:
    name = options[key]
    if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
        raise UserError(f'write {key}="NAME", with letters, digits and underscores only')
    return name


def _points(points: Any) -> float:
    if type(points) not in (int, float) or not 0 <= points < float("inf"):
        raise UserError("this cell needs points=N, a number that is 0 or more")
    return points
