"""Fills our grades into a Canvas gradebook export or a Moodle worksheet.

Only two kinds of cell are changed: blank ones, and those with a grade that we wrote earlier.
"""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_zone
from mytorch_lite.grading.lms.class_lists import is_canvas, people_in
from mytorch_lite.grading.lms.moodle_worksheet import number_of, read_worksheet, store_worksheet
from mytorch_lite.grading.lms.unpack_download import participant_in
from mytorch_lite.grading.records.assignment import Records
from mytorch_lite.grading.records.read_results import results_in
from mytorch_lite.grading.records.result import Result
from mytorch_lite.grading.records.roster import Roster, letters_of, only, why_unknown
from mytorch_lite.grading.records.tables import EXPORTED
from mytorch_lite.grading.spreadsheets import Row, Sheet, read_number
from mytorch_lite.grading.submission import selects

Term = dict[str, dict[str, Result]]  # by lesson and student

EXCUSED = "EX"  # as Canvas writes it
_CANVAS_COLUMN = re.compile(r"(.*) \(\d+\)")  # an assignment's title and number
_NUMBER = re.compile(r"\d+")
_LABEL = r"(?:hw|homework|lesson|lab|assignment|exercise|notebook|week|unit|problemset|\d)*"


class ExportLog:
    """Collects what an export has changed, and which grades it has not filled in."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.left_out: dict[str, list[str]] = defaultdict(list)  # by cause: they need a person
        self.blank: dict[str, list[str]] = defaultdict(list)  # by cause: they have no grade

    def grade(self, result: Result) -> float | None:
        """Return the settled grade, or note why there is none."""
        _, lesson, student = result.submission
        for hold in result.holds:
            self.left_out[f"{lesson}, {hold.reason}"].append(student)
        if result.grade is None and not result.holds:
            self.blank[f"{lesson}, {result.why_no_grade}"].append(student)
        return result.grade


def is_title_of(title: str, lesson: str) -> bool:
    """Say whether an LMS's title is the lesson's name, with no more than a label such as "HW 3"."""
    if not {*_NUMBER.findall(lesson)} <= {*_NUMBER.findall(title)}:  # "PS 10" is not ps1
        return False
    return bool(re.fullmatch(f"{_LABEL}{re.escape(letters_of(lesson))}{_LABEL}", letters_of(title)))


@dataclass
class Filler:
    """Changes the sheet in memory. The caller commits the gradebook, and then writes the sheet."""

    sheet: Sheet
    course: CourseDirectory
    gradebook: Gradebook
    log: ExportLog

    def fill(self, term: Term, column: str | None) -> None:
        if is_canvas(self.sheet):
            self._fill_canvas(term, column)
        else:
            self._fill_moodle(term)

    def _fill_canvas(self, term: Term, column: str | None) -> None:
        header = self.sheet.header
        matches = enumerate(_CANVAS_COLUMN.fullmatch(text.strip()) for text in header)
        titles = {place: found[1] for place, found in matches if found}
        places = {}
        for lesson, results in term.items():
            wanted = letters_of(column or lesson)
            found_at = [p for p in titles if wanted in map(letters_of, (titles[p], header[p]))]
            if not (found_at or column):
                found_at = [p for p in titles if is_title_of(titles[p], lesson)]
            if len(found_at) == 1:
                places[found_at[0]] = lesson
            elif any(result.attempts for result in results.values()):
                cause = f"{len(found_at) or 'no'} columns have its name (use --lesson and --column)"
                self.log.left_out[cause].append(lesson)
        if not places:
            raise UserError(
                f"no single column of {self.sheet.path} is named after a lesson. Choose one with "
                f"--lesson and --column, from: {', '.join(titles.values()) or 'none'}"
            )
        maxima = next((r for r in self.sheet.rows() if "points possible" in r[0].lower()), None)
        for row, student in self._students(term):
            for place, lesson in places.items():
                self._fill_cell(row, place, maxima[place] if maxima else "", term[lesson][student])

    def _fill_moodle(self, term: Term) -> None:
        sheet, lesson = self.sheet, self._lesson_of_worksheet(term)
        if sheet.has("Scale"):
            advice = "Set the assignment's grade type to points."
            raise UserError(f"{sheet.path} grades by a scale. {advice}")
        records = Records(self.course, lesson, self.gradebook)
        rows = read_worksheet(sheet, records.roster, course_zone(self.course) or "UTC")
        for number, each in rows.items():
            result = term[lesson].get(only(each.students) or "")
            if result and _numbers(result) - {number}:
                raise UserError(
                    f"{sheet.path} is not for the assignment that {lesson} was collected from"
                )
        # The worksheet may know of newer work or of an extension, so the results may change.
        store_worksheet(records, rows.values(), keep_zone=True)
        results = {result.student: result for result in results_in(records)}
        for row, student in self._students({lesson: results}):
            if row["Grade can be changed"].lower() == "no":
                self.log.left_out["locked in Moodle"].append(student)
            else:
                self._fill_cell(
                    row, sheet.place_of("Grade"), row["Maximum Grade"], results[student]
                )

    def _lesson_of_worksheet(self, term: Term) -> str:
        """Find the lesson by its participants' numbers, which differ for each assignment."""
        if self.course.assignment_id:
            return self.course.assignment_id
        numbers, path = set(map(number_of, self.sheet.rows())), self.sheet.path
        found = [name for name in term if any(numbers & _numbers(r) for r in term[name].values())]
        found = found or [name for name in term if letters_of(name) in letters_of(path.stem)]
        if len(found) != 1:
            raise UserError(f"say with --lesson which lesson {path} is for")
        return found[0]

    def _students(self, term: Term) -> list[tuple[Row, str]]:
        pairs, roster = [], Roster(self.gradebook)
        for person in people_in(self.sheet):
            if not (student := only(matches := person.matches(roster))):
                self.log.left_out["unknown"].append(why_unknown(str(person), matches))
            elif selects(self.course, student):
                pairs.append((person.row, student))
        working = {r.student for results in term.values() for r in results.values() if r.attempts}
        if absent := sorted(working & roster.students.keys() - {student for _, student in pairs}):
            note = f"Not in {self.sheet.path.name}, though they handed in: {', '.join(absent)}"
            self.log.notes.append(note)
        return pairs

    def _fill_cell(self, row: Row, place: int, maximum: str, result: Result) -> None:
        _, lesson, student = result.submission
        who = f"{lesson}, {student}"
        title, old, notes = self.sheet.header[place], row[place], self.log.notes
        if result.why_no_grade == "excused" and is_canvas(self.sheet):
            new = EXCUSED
        elif (grade := self.log.grade(result)) is not None:
            new = self._scaled(grade, result, maximum, title)
        else:
            notes += [f"{who}: the LMS's {old} stays for now."] if old else []
            return
        records = Records(self.course, lesson, self.gradebook)
        stored = records.rows(EXPORTED, student=student)
        by_column = stored[student].by_column if stored else {}
        ours = by_column.get(title, [])  # oldest first. Not every file has been uploaded
        if _value(old) in ours:
            ours = ours[ours.index(_value(old)) :]  # older ones can no longer be in the LMS
        if _value(old) != _value(new):
            if old and _value(old) not in ours:
                notes.append(f"{who}: {old} was set in the LMS, and stays. Ours is {new}.")
                return
            notes.append(f"{who}: {old or 'blank'} -> {new}")
            row[place] = new
            ours = [*ours, _value(new)]
        records.write(EXPORTED, student, by_column=by_column | {title: ours})

    def _scaled(self, grade: float, result: Result, maximum: str, title: str) -> str:
        try:
            out_of = read_number(maximum) or result.points
        except UserError as error:
            raise UserError(f"the maximum of {title}: {error}") from error
        lesson = result.submission.assignment
        note = f"{lesson}: scaled from {result.points:g} points to the LMS's {out_of:g}."
        if out_of != result.points and note not in self.log.notes:
            self.log.notes.append(note)
        shown = f"{grade * out_of / result.points:.2f}"
        return shown.replace(".", ",") if "," in maximum else shown


def _numbers(result: Result) -> set[str]:
    return {number for each in result.attempts if (number := participant_in(each.prefix))}


def _value(cell: str) -> float | str | None:
    with suppress(UserError):
        return read_number(cell)
    return cell.upper()
