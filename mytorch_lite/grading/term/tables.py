"""What nbgrader's gradebook has no place for. These tables stand in it, beside its own."""

from typing import Any

from nbgrader.api import Gradebook
from sqlalchemy import Boolean, Column, DateTime, MetaData, String, Table, Text, inspect
from sqlalchemy.schema import CreateTable


def _table(name: str, *columns: Column[Any]) -> Table:
    keys = (Column(key, String(128), primary_key=True) for key in ("assignment", "student"))
    return Table(f"mytorch_lite_{name}", MetaData(), *keys, *columns)


# nbgrader's own extension needs a submission that is graded already.
EXTENSIONS = _table("extension", Column("due", DateTime, nullable=False))
# What an LMS's download said of a submission. It takes feedback back under the same prefix.
DOWNLOADS = _table("download", Column("prefix", Text), Column("may_be_late", Boolean))
# It exists once the class has a roster. From then on, to hand in is not to enrol.
ROSTER_MARK = _table("has_roster")


def exists(gradebook: Gradebook, table: Table) -> bool:
    return inspect(gradebook.db.connection()).has_table(table.name)


def create(gradebook: Gradebook, table: Table) -> None:
    gradebook.db.execute(CreateTable(table, if_not_exists=True))


def read_rows(gradebook: Gradebook, table: Table, assignment: str) -> dict[str, Any]:
    """By student."""
    if not exists(gradebook, table):
        return {}
    rows = gradebook.db.execute(table.select().where(table.c.assignment == assignment))
    return {row.student: row for row in rows}


def write_row(
    gradebook: Gradebook, table: Table, assignment: str, student: str, **values: Any
) -> None:
    """With no values, the row is removed. The caller commits."""
    create(gradebook, table)
    theirs = (table.c.assignment == assignment, table.c.student == student)
    gradebook.db.execute(table.delete().where(*theirs))
    if values:
        gradebook.db.execute(
            table.insert().values(assignment=assignment, student=student, **values)
        )
