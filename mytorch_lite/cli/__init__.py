"""Defines the `mytorch-lite` command.

Each module here holds the commands of one subject. A command imports what it needs when it runs,
so that `--help` is instant.
"""

import io
import sys
from collections.abc import Sequence

import click

from mytorch_lite.cli import grading, learner, preparing, term
from mytorch_lite.course.errors import UserError

SECTIONS = {
    "For a learner": [
        learner.start,
        learner.progress,
        learner.update,
        learner.save,
        learner.restore,
        learner.export,
    ],
    "For an instructor, to prepare": [
        preparing.init,
        term.roster,
        preparing.release,
        term.due,
        preparing.build,
        preparing.handout,
        grading.gradescope,
        preparing.site,
    ],
    "For an instructor, to grade": [
        term.status,
        term.collect,
        grading.grade,
        term.marks,
        term.adjust,
        grading.feedback,
        grading.report,
        term.grades,
    ],
}


class _GroupInSections(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(str(c.name), c.get_short_help_str(200)) for c in commands])


program = _GroupInSections(
    "mytorch-lite",
    [command for commands in SECTIONS.values() for command in commands],
    help="Learn autograd and packed sequences by building them.",
    epilog="`mytorch-lite COMMAND --help` shows a command's arguments.",
    context_settings={"help_option_names": ["-h", "--help"]},
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. A command returns that, or None for 0."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack some of a user's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    # jsonschema would spend seconds on this optional grammar, which no notebook's schema uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        return program.main(argv, program.name, standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (UserError, OSError) as error:
        print(f"mytorch-lite: {error}", file=sys.stderr)
        return 1
    except click.Abort:  # Ctrl+C
        return 130
