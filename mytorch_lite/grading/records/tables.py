"""Our own tables in nbgrader's gradebook. Each has a row for an assignment and a student."""

from typing import Any

from nbgrader.api import Gradebook
from sqlalchemy import JSON, Column, DateTime, MetaData, String, Table, Text, inspect
from sqlalchemy.schema import CreateTable


def student_table(name: str, *columns: Column[Any]) -> Table:
    keys = (Column(key, String(128), primary_key=True) for key in ("assignment", "student"))
    return Table(f"mytorch_lite_{name}", MetaData(), *keys, *columns)


# nbgrader's own extension needs a submission that is graded already.
EXTENSIONS = student_table("extension", Column("due", DateTime, nullable=False))
# What Moodle's worksheet last said of the student.
WORKSHEET_ROWS = student_table(
    "worksheet_row",
    Column("status", Text),
    Column("submitted_at", DateTime),
    Column("extension", DateTime),
)
# A download had work of theirs, which has not been kept yet.
UNKEPT = student_table("unkept", Column("source", Text))
# When the assignment was last collected. The name of the source stands in place of a student.
COLLECTED = student_table("collected", Column("time", DateTime))
# The instructor's decisions, the latest one last.
DECISIONS = student_table("decision", Column("decisions", JSON))
# The automatic scores of attempts that have been graded and have left `submitted/`.
EARLIER_SCORES = student_table("earlier_score", Column("by_work", JSON))
# The grades that `grades --into` has written, by the title of the LMS's column.
EXPORTED = student_table("exported", Column("by_column", JSON))
# It exists once the class has a roster. From then on, to hand in is not to enrol.
ROSTER_MARK = student_table("has_roster")


def exists(gradebook: Gradebook, table: Table) -> bool:
    return inspect(gradebook.db.connection()).has_table(table.name)


def create(gradebook: Gradebook, table: Table) -> None:
    gradebook.db.execute(CreateTable(table, if_not_exists=True))


def read_rows(gradebook: Gradebook, table: Table, assignment: str) -> dict[str, Any]:
    """Return an assignment's rows, by student."""
    if not exists(gradebook, table):
        return {}
    rows = gradebook.db.execute(table.select().where(table.c.assignment == assignment))
    return {row.student: row for row in rows}


def write_row(
    gradebook: Gradebook, table: Table, assignment: str, student: str, **values: Any
) -> None:
    """Replace a student's row, or remove it if there are no values. The caller commits."""
    create(gradebook, table)
    theirs = (table.c.assignment == assignment, table.c.student == student)
    gradebook.db.execute(table.delete().where(*theirs))
    if values:
        gradebook.db.execute(
            table.insert().values(assignment=assignment, student=student, **values)
        )
