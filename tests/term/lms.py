"""Files as Canvas and Moodle write them, made from the facts of their formats."""

import csv
import io
import re
from typing import NamedTuple
from zipfile import ZipFile

import nbformat
import openpyxl


class Student(NamedTuple):
    login: str
    first: str
    last: str
    number: int


def write_rows(path, rows, delimiter=",", encoding="utf-8"):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
            cell.data_type = "s"  # openpyxl takes text that begins with = for a formula
        book.save(path)
        return path
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def read_rows(path, delimiter=","):
    if path.suffix == ".xlsx":
        return [[cell or "" for cell in row] for row in openpyxl.load_workbook(path).active.values]
    text = path.read_bytes().decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, ""), delimiter=delimiter))


def canvas_rows(students, columns):
    """`columns` are titles with their points."""
    blank = [""] * len(columns)
    return [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *columns, "Current Score"],
        [""] * 5 + ["Manual Posting"] * len(columns) + [""],
        ["    Points Possible", "", "", "", "", *columns.values(), "(read only)"],
        *(
            [f"{s.last}, {s.first}", str(s.number), f"00{s.number}7", s.login, "A", *blank, "12.50"]
            for s in students
        ),
    ]


def canvas_name(student, file, late=False):
    name = re.sub(r"\W", "", f"{student.last}{student.first}").lower()
    return f"{name}{'_LATE' * late}_{student.number}_{student.number + 880000}_{file}"


def moodle_rows(students, times):
    return [
        [
            *("Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade"),
            *("Grade can be changed", "Last modified (submission)", "Last modified (grade)"),
        ],
        *(
            [
                *(f"Participant {s.number + 5000}", f"{s.first} {s.last}"),
                *(f"{s.login}@example.edu", "Submitted", "", "100.00", "Yes"),
                *(times.get(s.login, "-"), "-"),
            ]
            for s in students
        ),
    ]


def moodle_name(student, file, joint="/"):
    return (
        f"{student.first} {student.last}_{student.number + 5000}_assignsubmission_file{joint}{file}"
    )


def write_zip(path, files):
    with ZipFile(path, "w") as zipped:
        for name, content in files.items():
            zipped.writestr(name, content if isinstance(content, str) else nbformat.writes(content))
    return path


def fill_in(path, marks, **how):
    """As a TA would: `marks` gives students a mark, or a mark and a comment."""
    rows = read_rows(path)
    for row in rows:
        if len(row) == 5 and row[0] in marks:
            given = marks[row[0]] if isinstance(marks[row[0]], tuple) else (marks[row[0]], row[3])
            row[2:4] = given
    return write_rows(path, rows, **how)
