"""The one reader of tables, on files as spreadsheets save them."""

from datetime import datetime
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.spreadsheets import Sheet, write_csv
from tests.term.lms import write_rows

WINDOWS_1252 = bytes(set(range(33, 256)) - {127, 129, 141, 143, 144, 157}).decode("cp1252")


def cells_in(path):
    return [row.cells for row in Sheet.read(path, "a roster", ["id"]).rows()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@settings(max_examples=60, derandomize=True, deadline=None)
@given(text=st.text(WINDOWS_1252, max_size=30), separator=st.sampled_from(",;\t"))
def test_any_text_comes_back_in_each_of_excels_encodings(
    tmp_path_factory, encoding, text, separator
):
    rows = [["id", "name"], ["zoë", text]]
    path = write_rows(tmp_path_factory.getbasetemp() / "any.csv", rows, separator, encoding)
    assert cells_in(path) == rows[1:]


def test_a_workbooks_numbers_and_dates_become_text(tmp_path):
    rows = [[], ["ID", "a", "b"], [123456789012, 0.1 + 0.2, datetime(2026, 12, 10, 17)]]
    path = write_rows(tmp_path / "x.xlsx", rows)
    assert cells_in(path) == [["123456789012", "0.3", "2026-12-10 17:00:00"]]


def test_an_opendocument_sheet_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{cell.format(x)}</table:table-row>" for x in ("id", "zoë"))
    with ZipFile(tmp_path / "x.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="one">{rows}</table:table>')
    assert cells_in(tmp_path / "x.ods") == [["zoë"]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("x.csv", 'id,name\nada,"Ada\nbob,Bob\n', "row 2: a cell begins with a quote"),
        ("x.csv", 'id,name\nada,"Ada\nbob,"Bob"\n', "row 2: a cell begins with a quote"),
        ("x.csv", "ada,Ada,King\nid,first,last\nzoe,Zoe,Cruz\n", "row 1 is above the header"),
        ("x.xlsx", "id\nada\n", "cannot be read as a workbook"),
        ("x.csv", "", "is not a roster"),
    ],
)
def test_a_file_that_would_lose_rows_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=cause):
        cells_in(tmp_path / name)


def test_no_separator_can_cut_a_formula_out_of_our_text(tmp_path):
    write_csv(tmp_path / "x.csv", [["a;=6*7", "b\t=6*7", "=6*7"]])
    assert (tmp_path / "x.csv").read_text() == '"a;=6*7","b\t=6*7","\'=6*7"\n'
