"""The commands that grade a lesson and tell how it went."""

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
@click.argument("lesson")
def report(lesson: str) -> None:
    """Write the class's results and commonest mistakes, as HTML and CSV."""
    from mytorch_lite.grading.reports.lesson import write_report

    for path in write_report(Path.cwd(), lesson):
        print(f"Wrote {path}")
