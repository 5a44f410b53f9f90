"""Defines the commands that make a course and get its lessons to students."""

import sys
from pathlib import Path

import click


@click.command()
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


@click.command()
@click.argument("lesson")
@click.option("--dry-run", is_flag=True, help="Only say what it would do to the scores.")
@click.option("--yes", is_flag=True, help="Do not ask before a change to the scores.")
def release(lesson: str, dry_run: bool, yes: bool) -> int:
    """Build, generate and release a lesson, or a correction of it: all or nothing."""
    from mytorch_lite.grading.releases.release import release

    def agree() -> bool:
        return yes or not sys.stdin.isatty() or input("Go on? [y/N] ").lower() in ("y", "yes")

    return 0 if release(Path.cwd(), lesson, agree, dry_run) or dry_run else 1


@click.command()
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


@click.command()
@click.option("--lesson", required=True, metavar="NN", help="The lesson that is open.")
@click.option("--out", required=True, type=Path, help="The folder to write.")
def handout(lesson: str, out: Path) -> None:
    """Write the package that a class installs, without the answers that are still due."""
    from mytorch_lite.course.authoring.handout import write_handout

    lesson = write_handout(lesson, out)
    print(f"Wrote {out}, with no answer for {lesson} or later.")
    print(f'To install it: pip install "{out.resolve()}"')


@click.command()
@click.option("--out", type=Path, default="site", show_default=True, help="The folder to write.")
@click.option("--repository", metavar="URL", help="The course's git repository, to link to.")
def site(out: Path, repository: str | None) -> None:
    """Build the course as a static site, which runs in a browser with nothing to install."""
    from mytorch_lite.course.site.build import build_site

    build_site(out, repository)
    print(f"The site is in {out.resolve()}. Any static host can serve that folder. To try it:")
    print(f'python -m http.server --bind 127.0.0.1 --directory "{out}"')
