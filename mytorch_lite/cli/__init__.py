"""The `mytorch-lite` command. Each module here adds its commands, as `registry` describes."""

import argparse
import io
import pkgutil
import sys
import textwrap
from collections.abc import Sequence
from importlib import import_module

from mytorch_lite.cli.registry import COMMANDS, Command, Group
from mytorch_lite.course.errors import UserError


def make_parser() -> argparse.ArgumentParser:
    for module in pkgutil.iter_modules(__path__):
        if module.name != "__main__":
            import_module(f"{__name__}.{module.name}")
    commands = sorted(COMMANDS, key=lambda command: command.place)
    parser = argparse.ArgumentParser(
        prog="mytorch-lite",
        usage="%(prog)s [-h] COMMAND ...",
        description="Learn autograd and packed sequences by building them.",
        epilog=_listing(commands),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parsers = parser.add_subparsers(
        prog=parser.prog, metavar="COMMAND", required=True, help=argparse.SUPPRESS
    )
    for run, _, _, arguments in commands:
        subparser = parsers.add_parser(run.__name__, description=run.__doc__)
        subparser.set_defaults(run=run)
        for add_to in arguments:
            add_to(subparser)
    return parser


def _listing(commands: list[Command]) -> str:
    lines = []
    for group in Group:
        lines.append(f"{group.value}:")
        for run in (command.run for command in commands if command.group is group):
            name = f"  {run.__name__:<10}"
            lines += textwrap.wrap(
                run.__doc__ or "", 79, initial_indent=name, subsequent_indent=" " * len(name)
            )
        lines.append("")
    return "\n".join([*lines, "`mytorch-lite COMMAND --help` shows a command's arguments."])


def main(argv: Sequence[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack some of a user's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    # jsonschema would spend seconds on this optional grammar, which no notebook's schema uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        return args.run(args) or 0
    except (UserError, OSError) as error:
        print(f"mytorch-lite: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
