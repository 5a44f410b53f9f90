"""`mytorch-lite grades`: the term's grades, in a CSV of ours or in the LMS's own file."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import assignment_names, open_assignment, open_course
from mytorch_lite.grading.lock import course_lock
from mytorch_lite.grading.records.spreadsheet import write_csv
from mytorch_lite.grading.term.download import participant_in
from mytorch_lite.grading.term.people import (
    CANVAS,
    MOODLE,
    Person,
    is_canvas,
    people_in,
    read_class_list,
)
from mytorch_lite.grading.term.roster import letters_of, only, why_not
from mytorch_lite.grading.term.sheet import Sheet, read_number
from mytorch_lite.grading.term.standing import Grade, Standing

_ASSIGNMENT = re.compile(r"(.*) \(\d+\)")  # as Canvas heads its column
_NOT_OURS_TO_FILL = ("EX", "N/A")  # excused, and not assigned


@dataclass
class Outcome:
    notes: list[str] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by cause

    def grade(self, standing: Standing, student: str) -> Grade:
        grade = standing.grade_of(student)
        if grade.held:
            self.left_out[f"{standing.assignment}, {grade.held}"].append(student)
        return grade

    def __str__(self) -> str:
        causes = [f"  {cause}: {', '.join(who)}" for cause, who in self.left_out.items()]
        return "\n".join([*self.notes, *(["Not filled in:"] if causes else []), *causes])


def write_grades(
    folder: Path, into: Path | None, out: Path | None, lesson: str | None, column: str | None
) -> Outcome:
    if column and not (into and lesson):
        raise UserError("--column goes with --into and --lesson")
    course = open_assignment(folder, lesson) if lesson else open_course(folder)
    with course_lock(course):
        names = [course.assignment_id] if lesson else assignment_names(course)
        term = [standing for name in names if (standing := Standing(course, name)).points]
    if not term:
        raise UserError("no lesson with points has been released yet")
    outcome = Outcome()
    for standing in term:
        if unknown := [result.student for result in standing.unknown]:
            outcome.left_out[f"{standing.assignment}, not on the roster"] += unknown
        if flagged := [result.student for result in standing.handed_in if result.flags]:
            outcome.notes.append(f"{standing.assignment}, still flagged: {', '.join(flagged)}")
    if into:
        out = out or into.with_name(f"{into.stem}-filled.csv")
        what = "a Canvas gradebook export or a Moodle grading worksheet in English"
        sheet = read_class_list(into, what, *CANVAS, MOODLE)
        if is_canvas(sheet):
            _fill_canvas(sheet, term, column, outcome)
        else:
            _fill_moodle(sheet, term[0] if lesson else _lesson_of(sheet, term), outcome)
        sheet.write(out)
    else:
        write_csv(out := out or Path("grades.csv"), _table(term, outcome), for_excel=True)
    outcome.notes.insert(0, f"Wrote {out}")
    return outcome


def _table(term: list[Standing], outcome: Outcome) -> list[list[object]]:
    """A total is blank while any of its parts is held."""
    lessons = [standing.assignment for standing in term]
    rows: list[list[object]] = [["student", "last_name", "first_name", "email", *lessons, "total"]]
    roster = term[0].roster
    for student in sorted({roster.find(s) or s for standing in term for s in standing.results}):
        grades = [outcome.grade(s, student) if student in s.results else Grade(None) for s in term]
        total = None if any(g.held for g in grades) else sum(g.score or 0 for g in grades)
        known = roster.students.get(student)
        person = [known.last_name, known.first_name, known.email] if known else [""] * 3
        rows.append([student, *person, *map(_shown, [*(grade.score for grade in grades), total])])
    return rows


def _fill_canvas(sheet: Sheet, term: list[Standing], column: str | None, outcome: Outcome) -> None:
    titles = {
        place: found[1]
        for place, title in enumerate(sheet.header)
        if (found := _ASSIGNMENT.fullmatch(title.strip()))
    }
    maxima = next((row for row in sheet.rows() if "points possible" in row[0].lower()), None)
    places = {}
    for standing in term:
        wanted = letters_of(column or standing.assignment)
        exact = [p for p in titles if wanted in map(letters_of, (titles[p], sheet.header[p]))]
        found_at = exact or [p for p in titles if not column and wanted in letters_of(titles[p])]
        if len(found_at) == 1:
            places[found_at[0]] = standing
        elif standing.handed_in:
            cause = f"{len(found_at) or 'no'} columns bear its name (use --lesson and --column)"
            outcome.left_out[cause].append(standing.assignment)
    if not places:
        raise UserError(
            f"no one column of {sheet.path} is named after a lesson. Choose one with --lesson and "
            f"--column, from: {', '.join(titles.values()) or 'none'}"
        )
    for person, student in _students(sheet, term, outcome):
        for place, standing in places.items():
            if person.row[place].upper() not in _NOT_OURS_TO_FILL:
                _fill(person, place, maxima[place] if maxima else "", student, standing, outcome)


def _fill_moodle(sheet: Sheet, standing: Standing, outcome: Outcome) -> None:
    if sheet.has("Scale"):
        raise UserError(
            f"{sheet.path} grades by a scale. Set the assignment's grade type to points."
        )
    for person, student in _students(sheet, [standing], outcome):
        if person.row["Grade can be changed"].lower() == "no":
            outcome.left_out["locked in Moodle"].append(student)
        else:
            maximum = person.row["Maximum Grade"]
            _fill(person, sheet.place_of("Grade"), maximum, student, standing, outcome)


def _lesson_of(sheet: Sheet, term: list[Standing]) -> Standing:
    """A worksheet is for one assignment, in which each student has a number of their own."""
    numbers = {re.sub(r"\D", "", row["Identifier"]) for row in sheet.rows()}
    found = [s for s in term if numbers & {participant_in(d.prefix) for d in s.downloads.values()}]
    found = found or [s for s in term if letters_of(s.assignment) in letters_of(sheet.path.stem)]
    if len(found) != 1:
        raise UserError(f"say with --lesson which lesson {sheet.path} is for")
    return found[0]


def _students(sheet: Sheet, term: list[Standing], outcome: Outcome) -> list[tuple[Person, str]]:
    pairs = []
    for person in people_in(sheet):
        if student := only(matches := person.matches(term[0].roster)):
            pairs.append((person, student))
        else:
            outcome.left_out["unknown"].append(why_not(str(person), matches))
    working = {result.student for s in term for result in s.handed_in if result not in s.unknown}
    if absent := sorted(working - {student for _, student in pairs}):
        outcome.notes.append(
            f"Not in {sheet.path.name}, though they handed in: {', '.join(absent)}"
        )
    return pairs


def _fill(
    person: Person, place: int, maximum: str, student: str, standing: Standing, outcome: Outcome
) -> None:
    grade = outcome.grade(standing, student)
    # A grade that the LMS has for missing work was given there on purpose.
    if grade.score is None or (grade.is_missing and person.row[place]):
        return
    try:
        out_of = read_number(maximum) or standing.points
    except UserError as error:
        raise UserError(f"the maximum of {person.row.header[place]}: {error}") from error
    note = f"{standing.assignment}: scaled from {standing.points:g} points to the LMS's {out_of:g}."
    if out_of != standing.points and note not in outcome.notes:
        outcome.notes.append(note)
    shown = f"{grade.score * out_of / standing.points:.2f}"
    person.row[place] = shown.replace(".", ",") if "," in maximum else shown


def _shown(score: float | None) -> str:
    return "" if score is None else f"{round(score, 2):g}"
