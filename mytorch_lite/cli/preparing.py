"""Defines the commands that make a course and get its lessons to students."""

import sys
from pathlib import Path

import click

commands = click.Group("For an instructor, to prepare")


@commands.command()
@click.argument("folder", metavar="DIR", type=Path)
@click.option(
    "--hub",
    metavar="EXCHANGE",
    help="Use the course on a JupyterHub. Give the exchange's folder, or ngshare's URL.",
)
def init(folder: Path, hub: str | None) -> None:
    """Make an nbgrader course of your own, with its own seed for the hidden tests."""
    from mytorch_lite.grading.new_course import init

    init(folder, hub)


@commands.command()
@click.argument("file", type=Path)
def roster(file: Path) -> None:
    """Read students from nbgrader's CSV, a Canvas gradebook export or a Moodle worksheet."""
    from mytorch_lite.grading.term.roster import enrol

    enrol(file)


@commands.command()
@click.argument("lesson")
@click.option("--dry-run", is_flag=True, help="Change nothing, and say what would happen.")
@click.option("--yes", is_flag=True, help="Do not ask, even if there is a warning.")
def release(lesson: str, dry_run: bool, yes: bool) -> int:
    """Build, generate and release a lesson, or a correction of it: all or nothing."""
    from mytorch_lite.grading.releases.release import release

    def agree() -> bool:
        return yes or not sys.stdin.isatty() or input("Go on? [y/N] ").lower() in ("y", "yes")

    return 0 if release(Path.cwd(), lesson, agree, dry_run) or dry_run else 1


@commands.command()
@click.argument("lesson")
@click.argument("when", nargs=-1, required=True)
@click.option("--student", metavar="ID", help="Give this student an extension.")
def due(lesson: str, when: tuple[str, ...], student: str | None) -> None:
    """Set a deadline, or one student's extension.

    WHEN is a time such as "12 March 2027 17:00 CET", or the word none.
    """
    from mytorch_lite.grading.term.due import set_due

    set_due(lesson, " ".join(when), student)


@commands.command()
@click.argument("lessons", nargs=-1)
@click.option("--check", is_flag=True, help="Write nothing, and fail if a master is out of date.")
def build(lessons: tuple[str, ...], check: bool) -> None:
    """Turn the lessons of the course in this folder into nbgrader masters."""
    from mytorch_lite.course.authoring.build import build, require_up_to_date
    from mytorch_lite.course.authoring.layout import Course

    course = Course.around(Path.cwd())
    if check:
        require_up_to_date(course, lessons)
    else:
        for path in build(course, lessons):
            print(f"Wrote {path.relative_to(course.root)}")
    print("The masters are up to date.")


@commands.command()
@click.option("--lesson", required=True, metavar="NN", help="The lesson that is open.")
@click.option("--out", required=True, type=Path, help="The folder to write.")
def handout(lesson: str, out: Path) -> None:
    """Write the package that a class installs, without the answers that are still due."""
    from mytorch_lite.course.authoring.handout import write_handout

    lesson = write_handout(lesson, out)
    print(f"Wrote {out}, with no answer for {lesson} or later.")
    print(f'To install it: pip install "{out.resolve()}"')


@commands.command()
@click.argument("lesson")
@click.option("--out", type=Path, metavar="FILE", help="Default: LESSON_autograder.zip.")
def gradescope(lesson: str, out: Path | None) -> None:
    """Write Gradescope's autograder zip for a released lesson."""
    from mytorch_lite.grading.gradescope.bundle import write_autograder

    path, points = write_autograder(Path.cwd(), lesson, out)
    print(f"Wrote {path}. It holds the hidden tests, so keep it from students.")
    print(f"On Gradescope, give the autograder {points:g} points and at least 3 GB of memory.")


@commands.command()
@click.option("--out", type=Path, default="site", show_default=True, help="The folder to write.")
@click.option("--repository", metavar="URL", help="The course's git repository, to link to.")
def site(out: Path, repository: str | None) -> None:
    """Build the course as a static site, which runs in a browser with nothing to install."""
    from mytorch_lite.course.site.build import build_site

    build_site(out, repository)
    print(f"The site is in {out.resolve()}. Any static host can serve that folder. To try it:")
    print(f'python -m http.server --bind 127.0.0.1 --directory "{out}"')
