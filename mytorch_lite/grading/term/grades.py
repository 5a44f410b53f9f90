"""`mytorch-lite grades`: writes the settled grades to a CSV of ours, or into the LMS's own file."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import (
    assignment_names,
    course_lock,
    open_assignment,
    open_course,
    open_gradebook,
)
from mytorch_lite.grading.lms.class_lists import (
    CANVAS,
    MOODLE,
    Person,
    is_canvas,
    people_in,
    read_class_list,
)
from mytorch_lite.grading.lms.moodle_worksheet import (
    in_zone_of_stored,
    read_worksheet,
    store_worksheet,
)
from mytorch_lite.grading.lms.unpack_download import participant_in
from mytorch_lite.grading.plugins.export import write_csv
from mytorch_lite.grading.records.deadlines import course_zone
from mytorch_lite.grading.records.read_results import read_results
from mytorch_lite.grading.records.result import NOT_ENROLLED, Result
from mytorch_lite.grading.records.roster import Roster, letters_of, only, why_not
from mytorch_lite.grading.records.tables import EXPORTED, read_rows, write_row
from mytorch_lite.grading.spreadsheets import Sheet, read_number

Term = dict[str, dict[str, Result]]  # by lesson and student

EXCUSED = "EX"  # as Canvas writes it
_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")  # as Canvas heads its column
_LABEL = r"(?:hw|homework|lesson|lab|assignment|exercise|notebook|week|unit|problemset|\d)*"


@dataclass
class Outcome:
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by cause
    blank: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # and rightly so

    def grade(self, result: Result) -> float | None:
        """Return the settled grade, or note why there is none."""
        lesson = result.submission.assignment
        for hold in result.holds:
            self.left_out[f"{lesson}, {hold.reason}"].append(result.student)
        if result.grade is None and not result.holds:
            cause = "excused" if result.is_excused else "not due yet"
            self.blank[f"{lesson}, {cause}"].append(result.student)
        return result.grade

    def __str__(self) -> str:
        causes = [f"  {why}: {', '.join(who)}" for why, who in (self.blank | self.left_out).items()]
        advice = ["`mytorch-lite status` says what settles a held grade."] if self.left_out else []
        return "\n".join([*self.notes, *(["Not filled in:"] if causes else []), *causes, *advice])


def write_grades(
    folder: Path, into: Path | None, out: Path | None, lesson: str | None, column: str | None
) -> Outcome:
    if column and not (into and lesson):
        raise UserError("--column goes with --into and --lesson")
    course = open_assignment(folder, lesson) if lesson else open_course(folder)
    outcome = Outcome()
    with course_lock(course), open_gradebook(course) as gradebook:
        names = [course.assignment_id] if lesson else assignment_names(course)
        term = {
            name: _by_student(course, name)
            for name in names
            if gradebook.find_assignment(name).max_score
        }
        if not term:
            raise UserError("no lesson with points has been released yet")
        for results in term.values():
            for stranger in (each for each in results.values() if each.held == NOT_ENROLLED):
                outcome.grade(stranger)
        if into:
            out = out or into.with_name(f"{into.stem}-filled.csv")
            what = "a Canvas gradebook export or a Moodle grading worksheet in English"
            filler = _Filler(read_class_list(into, what, *CANVAS, MOODLE), gradebook, outcome)
            if is_canvas(filler.sheet):
                filler.fill_canvas(term, column)
            else:
                filler.fill_moodle(course, _lesson_of(filler.sheet, term, is_named=bool(lesson)))
            gradebook.db.commit()  # first, so that every grade in the file is known as ours
            filler.sheet.write(out)
        else:
            table = _table(term, Roster(gradebook), outcome)
            write_csv(out := out or Path("grades.csv"), table, for_excel=True)
    outcome.notes.insert(0, f"Wrote {out}")
    return outcome


def is_title_of(title: str, lesson: str) -> bool:
    """Say whether an LMS's title is the lesson's name, with no more than a label such as "HW 3"."""
    return bool(re.fullmatch(f"{_LABEL}{re.escape(letters_of(lesson))}{_LABEL}", letters_of(title)))


def _by_student(course: CourseDirectory, lesson: str) -> dict[str, Result]:
    return {result.student: result for result in read_results(course, lesson)}


def _table(term: Term, roster: Roster, outcome: Outcome) -> list[list[object]]:
    rows: list[list[object]] = [["student", "last_name", "first_name", "email", *term, "total"]]
    students = {student for results in term.values() for student in results}
    for student in sorted(roster.students if roster.is_closed else students):
        results = [each.get(student) for each in term.values()]
        grades = [outcome.grade(result) if result else None for result in results]
        is_held = any(result and result.holds for result in results)
        total = None if is_held else sum(grade or 0 for grade in grades)
        cells = [
            EXCUSED if r and r.is_excused and not r.holds else _shown(grade)
            for r, grade in zip(results, grades, strict=True)
        ]
        known = roster.students.get(student)
        person = [known.last_name, known.first_name, known.email] if known else [""] * 3
        rows.append([student, *person, *cells, _shown(total)])
    return rows


def _shown(score: float | None) -> str:
    return "" if score is None else f"{round(score, 2):g}"


def _lesson_of(sheet: Sheet, term: Term, is_named: bool) -> str:
    """A worksheet is for one assignment, in which each student has a number of their own."""
    numbers = {re.sub(r"\D", "", row["Identifier"]) for row in sheet.rows()}
    found = [
        name for name in term if is_named or any(numbers & _numbers(r) for r in term[name].values())
    ]
    found = found or [name for name in term if letters_of(name) in letters_of(sheet.path.stem)]
    if len(found) != 1:
        raise UserError(f"say with --lesson which lesson {sheet.path} is for")
    return found[0]


def _numbers(result: Result) -> set[str]:
    return {number for each in result.attempts if (number := participant_in(each.prefix))}


class _Filler:
    """Fills in an LMS's file. It changes only cells that are blank or hold a grade of ours."""

    def __init__(self, sheet: Sheet, gradebook: Gradebook, outcome: Outcome) -> None:
        self.sheet, self._gradebook, self._outcome = sheet, gradebook, outcome
        self._roster = Roster(gradebook)

    def fill_canvas(self, term: Term, column: str | None) -> None:
        header = self.sheet.header
        titles = {
            p: found[1]
            for p, text in enumerate(header)
            if (found := _ASSIGNMENT.fullmatch(text.strip()))
        }
        maxima = next(
            (row for row in self.sheet.rows() if "points possible" in row[0].lower()), None
        )
        places = {}
        for lesson, results in term.items():
            wanted = letters_of(column or lesson)
            found_at = [p for p in titles if wanted in map(letters_of, (titles[p], header[p]))]
            found_at = found_at or [
                p for p in titles if not column and is_title_of(titles[p], lesson)
            ]
            if len(found_at) == 1:
                places[found_at[0]] = results
            elif any(result.attempts for result in results.values()):
                cause = f"{len(found_at) or 'no'} columns bear its name (use --lesson and --column)"
                self._outcome.left_out[cause].append(lesson)
        if not places:
            raise UserError(
                f"no one column of {self.sheet.path} is named after a lesson. Choose one with "
                f"--lesson and --column, from: {', '.join(titles.values()) or 'none'}"
            )
        for person, student in self._students(term):
            for place, results in places.items():
                self._fill(person, place, maxima[place] if maxima else "", results[student])

    def fill_moodle(self, course: CourseDirectory, lesson: str) -> None:
        sheet = self.sheet
        if sheet.has("Scale"):
            raise UserError(
                f"{sheet.path} grades by a scale. Set the assignment's grade type to points."
            )
        # The worksheet may know of newer work or of an extension.
        rows = read_worksheet(sheet, self._roster, course_zone(course) or "UTC")
        before = _by_student(course, lesson)
        for number, row in rows.items():
            if (student := only(row.students)) and _numbers(before[student]) - {number}:
                raise UserError(
                    f"{sheet.path} is not for the assignment that {lesson} was collected from"
                )
        store_worksheet(
            self._gradebook, lesson, in_zone_of_stored(self._gradebook, lesson, [*rows.values()])
        )
        results = _by_student(course, lesson)
        for person, student in self._students({lesson: results}):
            if person.row["Grade can be changed"].lower() == "no":
                self._outcome.left_out["locked in Moodle"].append(student)
            else:
                self._fill(
                    person, sheet.place_of("Grade"), person.row["Maximum Grade"], results[student]
                )

    def _students(self, term: Term) -> list[tuple[Person, str]]:
        pairs = []
        for person in people_in(self.sheet):
            if student := only(matches := person.matches(self._roster)):
                pairs.append((person, student))
            else:
                self._outcome.left_out["unknown"].append(why_not(str(person), matches))
        working = {r.student for results in term.values() for r in results.values() if r.attempts}
        if absent := sorted(
            working & self._roster.students.keys() - {student for _, student in pairs}
        ):
            note = f"Not in {self.sheet.path.name}, though they handed in: {', '.join(absent)}"
            self._outcome.notes.append(note)
        return pairs

    def _fill(self, person: Person, place: int, maximum: str, result: Result) -> None:
        _, lesson, student = result.submission
        title, old = self.sheet.header[place], person.row[place]
        if result.is_excused and not result.holds and is_canvas(self.sheet):
            new = EXCUSED
        elif (grade := self._outcome.grade(result)) is not None:
            new = self._scaled(grade, result, maximum, title)
        else:
            if old:
                self._outcome.notes.append(f"{lesson}, {student}: the LMS's {old} stays for now.")
            return
        row = read_rows(self._gradebook, EXPORTED, lesson).get(student)
        by_column = row.by_column if row else {}
        ours = by_column.get(title, [])  # oldest first. Not every file has been uploaded
        if _value(old) in ours:
            ours = ours[ours.index(_value(old)) :]  # the LMS has got this far
        if _value(old) != _value(new):
            if old and _value(old) not in ours:
                note = f"{lesson}, {student}: {old} was set in the LMS, and stays. Ours is {new}."
                self._outcome.notes.append(note)
                return
            self._outcome.notes.append(f"{lesson}, {student}: {old or 'blank'} -> {new}")
            person.row[place] = new
            ours = [*ours, _value(new)]
        write_row(self._gradebook, EXPORTED, lesson, student, by_column=by_column | {title: ours})

    def _scaled(self, grade: float, result: Result, maximum: str, title: str) -> str:
        try:
            out_of = read_number(maximum) or result.points
        except UserError as error:
            raise UserError(f"the maximum of {title}: {error}") from error
        lesson = result.submission.assignment
        note = f"{lesson}: scaled from {result.points:g} points to the LMS's {out_of:g}."
        if out_of != result.points and note not in self._outcome.notes:
            self._outcome.notes.append(note)
        shown = f"{grade * out_of / result.points:.2f}"
        return shown.replace(".", ",") if "," in maximum else shown


def _value(cell: str) -> float | str | None:
    with suppress(UserError):
        return read_number(cell)
    return cell.upper()
