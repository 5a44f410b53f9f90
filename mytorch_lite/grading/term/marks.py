"""`mytorch-lite marks`: writes a sheet for each written question, and reads the marks back."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.marking_sheets import MarkedSheets, write_sheet
from mytorch_lite.grading.messages import say
from mytorch_lite.grading.records.assignment import lock_records
from mytorch_lite.grading.records.read_results import results_in, store_penalties
from mytorch_lite.grading.spreadsheets import WORKBOOKS


def write_sheets(lesson: str, markers: Sequence[str], marked_too: bool, as_csv: bool) -> None:
    """Write the answers that wait for a mark, shared among the `markers`."""
    if bad := [name for name in markers if not re.fullmatch(r"[\w.-]+", name)]:
        raise UserError(f"{bad[0]!r} cannot be part of a file's name")
    markers = list(dict.fromkeys(markers)) or [""]
    with lock_records(lesson) as records:
        results = results_in(records)
        home = Path(records.course.root, "marking", records.lesson)
        old = sorted(filter(_is_a_sheet, home.glob("*")))
        for path in old:
            _require_read(path, MarkedSheets([path], records.roster, results))
        for path in old:
            path.unlink()
        by_question = defaultdict(list)
        for result in results:
            for question, mark in result.marks.items():
                if mark.by_hand and (marked_too or mark.to_mark):
                    by_question[question].append(result)
        for question, answered in by_question.items():
            for turn, marker in enumerate(markers[: len(answered)]):
                name = "-".join(filter(None, [*question.split("/"), marker]))
                path = home / f"{name}.{'csv' if as_csv else 'xlsx'}"
                write_sheet(path, question, share := answered[turn :: len(markers)])
                say(f"Wrote {path}, with {len(share)} to mark.")
    if not by_question:
        say("No answer waits for a mark.")
    if waiting := [result.student for result in results if result.to_grade and not result.graded]:
        say(f"Left out until `mytorch-lite grade` has run: {', '.join(waiting)}")


def read_sheets(lesson: str, names: Sequence[str]) -> None:
    """Set all the marks that these sheets give, or none of them."""
    with lock_records(lesson) as records:
        paths = [sheet for name in names for sheet in _sheets_at(Path(name))]
        sheets = MarkedSheets(paths, records.roster, results_in(records))
        if sheets.faults:
            raise UserError("\n  ".join(["no mark was set.", *sheets.faults]))
        for (student, question), (score, comment) in sheets.marks.items():
            mark = sheets.results[student].marks[question]
            where = (mark.cells[0], mark.notebook, records.lesson, student)
            grade = records.gradebook.find_grade(*where)
            grade.manual_score = score
            grade.needs_manual_grade = score is None and grade.auto_score is None
            records.gradebook.find_comment(*where).manual_comment = comment or None
        records.commit()
        store_penalties(records, results := results_in(records))
    left = sum(result.to_mark for result in results)
    say(f"Marks set or changed: {len(sheets.marks)}. Answers left to mark: {left}.")
    say(*(f"Not read: {text}" for text in sheets.unread))


def _sheets_at(path: Path) -> list[Path]:
    """Let a folder stand for its sheets, because Windows' shells expand no wildcards."""
    if not path.is_dir():
        return [] if _is_a_lock_file(path) else [path]
    if not (sheets := sorted(filter(_is_a_sheet, path.iterdir()))):
        raise UserError(f"there is no sheet in the folder {path}")
    return sheets


def _is_a_sheet(path: Path) -> bool:
    return path.suffix.lower() in (".csv", *WORKBOOKS) and not _is_a_lock_file(path)


def _is_a_lock_file(path: Path) -> bool:
    """Recognise the hidden files that Excel and macOS keep beside a workbook."""
    return path.name.startswith(("~$", "._"))


def _require_read(path: Path, sheet: MarkedSheets) -> None:
    """Refuse to replace a sheet unless the gradebook has all that was typed in it."""
    if sheet.marks:
        raise UserError(f"{path} holds marks that were not read. Read it back, or move it away.")
    if others := sheet.faults + sheet.unread:
        raise UserError(
            f"{others[0]}\nThat is not in the gradebook. Correct it, or move {path} away."
        )
