"""Defines the commands that grade a lesson and tell how it went."""

from pathlib import Path

import click


@click.command()
@click.argument("lesson")
@click.option("--student", metavar="ID", help="Only this student.")
@click.option("--force", is_flag=True, help="Also grade what is up to date.")
@click.option("--jobs", type=int, metavar="N", help="How many at once (default: cores + 1).")
def grade(lesson: str, student: str | None, force: bool, jobs: int | None) -> int:
    """Grade whatever is new or out of date, several submissions at once."""
    from mytorch_lite.grading.imports import quick_imports

    with quick_imports():
        from mytorch_lite.grading.grade import grade

    return 0 if grade(Path.cwd(), lesson, force, jobs, student) else 1


@click.command()
@click.argument("lesson")
@click.option("--zip", "archive", type=Path, help="Also write the zip that the LMS takes back.")
def feedback(lesson: str, archive: Path | None) -> int:
    """Write and send whatever feedback is new or out of date."""
    from mytorch_lite.grading.feedback.send import feedback

    return 0 if feedback(Path.cwd(), lesson, archive) else 1


@click.command()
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


@click.command()
@click.argument("lesson")
@click.option("--out", type=Path, metavar="FILE", help="Default: LESSON_autograder.zip.")
def gradescope(lesson: str, out: Path | None) -> None:
    """Write Gradescope's autograder zip for a released lesson."""
    from mytorch_lite.grading.gradescope.bundle import write_autograder

    path, points = write_autograder(Path.cwd(), lesson, out)
    print(f"Wrote {path}. It holds the hidden tests, so keep it from students.")
    print(f"On Gradescope, give the autograder {points:g} points and at least 3 GB of memory.")
