"""Lists our own tables in nbgrader's gradebook. Most have a row for each lesson and student."""

from typing import Any

import sqlalchemy as sql
from nbgrader.api import Gradebook
from sqlalchemy import Column, Table
from sqlalchemy.schema import CreateTable

_TABLES = sql.MetaData()


def _table(name: str, *columns: Column[Any]) -> Table:
    keys = (Column(key, sql.String(128), primary_key=True) for key in ("assignment", "student"))
    return Table(f"mytorch_lite_{name}", _TABLES, *keys, *columns)


# Extended deadlines. nbgrader can store one only for a submission that is graded already.
EXTENSIONS = _table("extension", Column("due", sql.DateTime, nullable=False))
# What Moodle's worksheet last said of the student.
WORKSHEET_ROWS = _table(
    "worksheet_row",
    Column("status", sql.Text),
    Column("submitted_at", sql.DateTime),
    Column("extension", sql.DateTime),
)
# A download had work from this student, and that work has not been kept yet.
UNKEPT = _table("unkept", Column("source", sql.Text))
# When the assignment was last collected from each source. The column `student` names the source.
COLLECTED = _table("collected", Column("time", sql.DateTime))
# The instructor's decisions, the latest one last.
DECISIONS = _table("decision", Column("decisions", sql.JSON))
# The automatic scores of attempts that have been graded and have left `submitted/`.
EARLIER_SCORES = _table("earlier_score", Column("by_work", sql.JSON))
# The grades that `grades --into` has written, by the title of the LMS's column.
EXPORTED = _table("exported", Column("by_column", sql.JSON))
# This table exists once the class has a roster. From then on, handing in does not enrol anyone.
ROSTER_MARK = _table("has_roster")
# The format that the assignment's records have been migrated to. Its row names no student.
FORMATS = _table("format", Column("number", sql.Integer))
# What format 2 knew about a download. Only the migration reads it.
OLD_DOWNLOADS = _table("download", Column("prefix", sql.Text), Column("may_be_late", sql.Boolean))
# This one has a row for each graded notebook. A foreign key would keep nbgrader from removing one.
RECEIPTS = Table(
    "mytorch_lite_receipt",
    _TABLES,
    Column("submitted_notebook_id", sql.String(32), primary_key=True),
    Column("receipt", sql.Text, nullable=False),
)


def create_missing(gradebook: Gradebook) -> None:
    existing = sql.inspect(gradebook.db.connection()).get_table_names()
    for table in _TABLES.tables.values():
        if table.name not in existing and table is not ROSTER_MARK:
            create(gradebook, table)
    gradebook.db.commit()


def exists(gradebook: Gradebook, table: Table) -> bool:
    return sql.inspect(gradebook.db.connection()).has_table(table.name)


def create(gradebook: Gradebook, table: Table) -> None:
    gradebook.db.execute(CreateTable(table, if_not_exists=True))
