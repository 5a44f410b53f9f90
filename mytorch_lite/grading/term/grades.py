"""`mytorch-lite grades`: writes the settled grades to a CSV of ours, or into the LMS's own file."""

from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_lock, open_assignment, open_gradebook
from mytorch_lite.grading.lms.class_lists import CANVAS_HEADERS, MOODLE_HEADER, read_class_list
from mytorch_lite.grading.lms.fill_in_grades import EXCUSED, ExportLog, Filler, Term
from mytorch_lite.grading.messages import say, show_number
from mytorch_lite.grading.records.read_results import read_term
from mytorch_lite.grading.records.result import NOT_ENROLLED, Result
from mytorch_lite.grading.records.roster import Roster
from mytorch_lite.grading.spreadsheets import write_csv


def grades(into: Path | None, out: Path | None, lesson: str | None, column: str | None) -> bool:
    """Write the grades, and return False if any was left out that needs a person."""
    if column and not (into and lesson):
        raise UserError("--column goes with --into and --lesson")
    course = open_assignment(Path.cwd(), lesson)
    log = ExportLog()
    with course_lock(course), open_gradebook(course) as gradebook:
        term = {name: {r.student: r for r in found} for name, found in read_term(course).items()}
        if not term:
            raise UserError("no lesson with points has been released yet")
        for results in term.values():
            for stranger in (each for each in results.values() if each.held == NOT_ENROLLED):
                log.grade(stranger)
        if into:
            what = "a Canvas gradebook export or a Moodle grading worksheet in English"
            sheet = read_class_list(into, what, *CANVAS_HEADERS, MOODLE_HEADER)
            Filler(sheet, course, gradebook, log).fill(term, column)
            gradebook.db.commit()  # first, so that every grade in the file is known as ours
            sheet.write(out := out or into.with_name(f"{into.stem}-filled.csv"))
        else:
            table = _table(term, Roster(gradebook), log)
            write_csv(out := out or Path("grades.csv"), table, for_excel=True)
    say(f"Wrote {out}", *log.notes)
    if causes := log.blank | log.left_out:
        say("Not filled in:", *(f"  {why}: {', '.join(who)}" for why, who in causes.items()))
    if log.left_out:
        say("`mytorch-lite status` says what settles a held grade.")
    return not log.left_out


def _table(term: Term, roster: Roster, log: ExportLog) -> list[list[object]]:
    rows: list[list[object]] = [["student", "last_name", "first_name", "email", *term, "total"]]
    students = {student for results in term.values() for student in results}
    for student in sorted(students & roster.students.keys() if roster.is_closed else students):
        results = [each.get(student) for each in term.values()]
        cells = [_cell(result, log) if result else "" for result in results]
        is_held = any(result and result.holds for result in results)
        total = "" if is_held else show_number(sum(r.grade or 0 for r in results if r))
        known = roster.students.get(student)
        person = [known.last_name, known.first_name, known.email] if known else [""] * 3
        rows.append([student, *person, *cells, total])
    return rows


def _cell(result: Result, log: ExportLog) -> str:
    if (grade := log.grade(result)) is None:
        return EXCUSED if result.why_no_grade == "excused" else ""
    return show_number(grade)
