"""Defines the commands that turn the students' work into grades."""

from pathlib import Path
from typing import Any

import click

from mytorch_lite.course.errors import UserError

commands = click.Group("For an instructor, to grade")


@commands.command()
@click.argument("lesson", required=False)
def status(lesson: str | None) -> None:
    """Show the state of each lesson, and what to run next.

    With a LESSON, name every student in it.
    """
    from mytorch_lite.grading.term.status import status

    status(lesson)


@commands.command()
@click.argument("lesson")
@click.argument("download", metavar="[ZIP]", type=Path, required=False)
@click.option(
    "--sheet",
    type=Path,
    metavar="FILE",
    help="When each student handed in: Moodle's worksheet, Canvas's late report, or the columns "
    "student and time.",
)
@click.option("--column", metavar="TITLE", help="What Canvas's late report calls the lesson.")
def collect(lesson: str, download: Path | None, sheet: Path | None, column: str | None) -> int:
    """Collect from the exchange, or from a Canvas or Moodle download."""
    from mytorch_lite.grading.term.collect import collect

    return 0 if collect(lesson, download, sheet, column) else 1


@commands.command()
@click.argument("lesson")
@click.option("--student", metavar="ID", help="Only this student.")
@click.option("--force", is_flag=True, help="Also grade what is up to date.")
@click.option("--jobs", type=int, metavar="N", help="How many at once (default: cores + 1).")
def grade(lesson: str, student: str | None, force: bool, jobs: int | None) -> int:
    """Grade whatever is new or out of date, several submissions at once."""
    from mytorch_lite.grading.imports import quick_imports
    from mytorch_lite.grading.records.code_digest import reading_ahead

    with quick_imports(), reading_ahead():
        from mytorch_lite.grading.grade import grade

    return 0 if grade(Path.cwd(), lesson, force, jobs, student) else 1


@commands.command()
@click.argument("lesson")
@click.argument("names", metavar="[FILE... | --among TA...]", nargs=-1)
@click.option("--among", is_flag=True, help="Write a sheet for each TA that is named after this.")
@click.option("--all", "marked_too", is_flag=True, help="Also the answers that have a mark.")
@click.option("--csv", "as_csv", is_flag=True, help="Write CSV files in place of workbooks.")
def marks(lesson: str, names: tuple[str, ...], among: bool, marked_too: bool, as_csv: bool) -> None:
    """Write a sheet of answers for each written question, or read marked ones back.

    To read them back, name the sheets or their folder.
    """
    from mytorch_lite.grading.term.marks import read_sheets, write_sheets

    if among and not names:
        raise click.UsageError("--among needs the names of the TAs")
    if among or not names:
        write_sheets(lesson, names, marked_too, as_csv)
    elif marked_too or as_csv:
        raise UserError("--all and --csv are for writing sheets, so they take no FILE")
    else:
        read_sheets(lesson, names)


@commands.command()
@click.argument("lesson")
@click.option("--student", metavar="ID", required=True, help="Whose grade it is.")
@click.option("--why", metavar="TEXT", default="", help="Your reason. The student sees it.")
@click.option("--accept", is_flag=True, help="Settle a held grade as it stands.")
@click.option("--attempt", type=int, metavar="N", help="Let this attempt count.")
@click.option("--points", type=float, metavar="N", help="Set the grade, with no late penalty.")
@click.option("--excuse", is_flag=True, help="Give no grade for this lesson.")
@click.option("--undo", is_flag=True, help="Take back the last decision.")
def adjust(lesson: str, student: str, why: str, accept: bool, undo: bool, **ruling: Any) -> None:
    """Record your decision about one student's grade."""
    from mytorch_lite.grading.records.decisions import Decision
    from mytorch_lite.grading.term.adjust import adjust

    has_number = ruling["attempt"] is not None or ruling["points"] is not None
    if sum([accept, has_number, ruling["excuse"], undo]) != 1:
        raise click.UsageError("give one of --accept, --attempt, --points, --excuse and --undo")
    if not (undo or why.strip()):
        raise click.UsageError("give your reason with --why")
    adjust(lesson, student, None if undo else Decision(why.strip(), **ruling))


@commands.command()
@click.argument("lesson")
@click.option("--zip", "archive", type=Path, help="Also write the zip that the LMS takes back.")
def feedback(lesson: str, archive: Path | None) -> int:
    """Write and send whatever feedback is new or out of date."""
    from mytorch_lite.grading.feedback.send import feedback

    return 0 if feedback(Path.cwd(), lesson, archive) else 1


@commands.command()
@click.argument("lesson", required=False)
def report(lesson: str | None) -> None:
    """Write a page on the term so far, or on one lesson.

    With a LESSON, it has the scores, the commonest mistakes and similar work, and comes with a CSV
    file. Without one, it shows who is struggling and what needs a lecture.
    """
    from mytorch_lite.grading.reports.lesson import write_report
    from mytorch_lite.grading.reports.term import write_term_report

    for path in write_report(Path.cwd(), lesson) if lesson else [write_term_report(Path.cwd())]:
        print(f"Wrote {path}")


@commands.command()
@click.option("--into", type=Path, metavar="FILE", help="A Canvas export or a Moodle worksheet.")
@click.option("--out", type=Path, metavar="FILE", help="Default: grades.csv, or FILE-filled.csv.")
@click.option("--lesson", metavar="LESSON", help="Only this lesson.")
@click.option("--column", metavar="TITLE", help="What Canvas calls that lesson.")
def grades(into: Path | None, out: Path | None, lesson: str | None, column: str | None) -> int:
    """Write the course's grades as CSV, or fill in the LMS's own file."""
    from mytorch_lite.grading.term.grades import grades

    return 0 if grades(into, out, lesson, column) else 1
