"""`mytorch-lite marks`: a sheet for each written question, to mark in a spreadsheet."""

import re
from collections.abc import Sequence
from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_lock, open_assignment
from mytorch_lite.grading.marking_sheets import Answer, write_sheet
from mytorch_lite.grading.records.marks import set_marks, written_answers
from mytorch_lite.grading.records.penalties import store_penalties
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.spreadsheets import WORKBOOKS
from mytorch_lite.grading.term.marked_sheets import MarkedSheets


def write_sheets(
    folder: Path, lesson: str, markers: Sequence[str], marked_too: bool, as_csv: bool
) -> list[str]:
    """Write the answers that wait for a mark, shared among the `markers`."""
    if bad := [name for name in markers if not re.fullmatch(r"[\w.-]+", name)]:
        raise UserError(f"{bad[0]!r} cannot be part of a file's name")
    course, markers = open_assignment(folder, lesson), list(dict.fromkeys(markers)) or [""]
    home = Path(course.root, "marking", course.assignment_id)
    with course_lock(course):
        results = read_results(course)
        old = [path for path in sorted(home.glob("*")) if _is_a_sheet(path)]
        for path in old:
            _require_read(path, MarkedSheets([path], course, results))
        by_question: dict[str, list[Answer]] = {}
        for result in results:
            wanted = [q for q, m in result.marks.items() if m.by_hand and (marked_too or m.to_mark)]
            texts = written_answers(result) if wanted else {}
            for name in wanted:
                by_question.setdefault(name, []).append(Answer(result, name, texts[name]))
        for path in old:
            path.unlink()

        lines = []
        for question, answers in by_question.items():
            for turn, marker in enumerate(markers):
                if share := answers[turn :: len(markers)]:
                    name = "-".join(filter(None, [*question.split("/"), marker]))
                    write_sheet(path := home / f"{name}.{'csv' if as_csv else 'xlsx'}", share)
                    lines.append(f"Wrote {path}, with {len(share)} to mark.")
    lines = lines or ["No answer waits for a mark."]
    if waiting := [result.student for result in results if result.to_grade and not result.graded]:
        lines.append(f"Left out until `mytorch-lite grade` has run: {', '.join(waiting)}")
    return lines


def read_sheets(folder: Path, lesson: str, paths: Sequence[Path]) -> list[str]:
    """Set all the marks that these sheets give, or none of them."""
    course = open_assignment(folder, lesson)
    with course_lock(course):
        paths = [sheet for path in paths for sheet in _sheets_at(path)]
        sheets = MarkedSheets(paths, course, read_results(course))
        if sheets.faults:
            raise UserError("\n  ".join(["no mark was set.", *sheets.faults]))
        set_marks(course, list(sheets.marks.values()))
        results = read_results(course)
        store_penalties(course, results)
    left = sum(result.to_mark for result in results)
    done = f"Marks set or changed: {len(sheets.marks)}. Answers left to mark: {left}."
    return [done, *(f"Not read: {text}" for text in sheets.unread)]


def _sheets_at(path: Path) -> list[Path]:
    """A folder stands for its sheets, because Windows' shells expand no wildcards."""
    if not path.is_dir():
        return [] if _is_a_lock_file(path) else [path]
    if not (sheets := sorted(filter(_is_a_sheet, path.iterdir()))):
        raise UserError(f"there is no sheet in the folder {path}")
    return sheets


def _is_a_sheet(path: Path) -> bool:
    return path.suffix.lower() in (".csv", *WORKBOOKS) and not _is_a_lock_file(path)


def _is_a_lock_file(path: Path) -> bool:
    """Excel keeps one beside an open workbook, and macOS a similar file on a shared drive."""
    return path.name.startswith(("~$", "._"))


def _require_read(path: Path, sheet: MarkedSheets) -> None:
    """A sheet may be replaced only if the gradebook has all that was typed in it."""
    if sheet.marks or sheet.faults:
        raise UserError(f"{path} holds marks that were not read. Read it back, or move it away.")
    if sheet.unread:
        raise UserError(f"{sheet.unread[0]}\nThe gradebook has no place for it. Move {path} away.")
