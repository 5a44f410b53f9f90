"""The command that shows the whole course."""

import argparse
from pathlib import Path

from mytorch_lite.cli.registry import Group, command


@command(Group.GRADING, 10)
def status(args: argparse.Namespace) -> None:
    """Show how each lesson stands, and what to run next."""
    from mytorch_lite.grading.status import status

    print(status(Path.cwd()))
