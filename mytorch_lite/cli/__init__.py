"""Defines the `mytorch-lite` command.

Each module here holds one section of `--help`. A command imports what it needs only when it runs,
so that the help appears at once.
"""

import io
import sys
from collections.abc import Sequence

import click

from mytorch_lite.cli import grading, learner, preparing
from mytorch_lite.course.errors import UserError

SECTIONS = [learner.commands, preparing.commands, grading.commands]


class _GroupInSections(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section in SECTIONS:
            rows = [(name, each.get_short_help_str(200)) for name, each in section.commands.items()]
            with formatter.section(str(section.name)):
                formatter.write_dl(rows)


program = _GroupInSections(
    "mytorch-lite",
    [command for section in SECTIONS for command in section.commands.values()],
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
