"""Reads a table as a spreadsheet saves it: a workbook, or CSV in one of Excel's encodings."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes
from python_calamine import CalamineError, CalamineSheet, CellError, load_workbook

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import write_whole

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits is taken
csv.field_size_limit(2**24)  # an essay is one cell


@dataclass(frozen=True)
class Row:
    """`row["email"]` is that cell without spaces around it, or "" if there is no such column."""

    number: int  # as a spreadsheet counts
    cells: list[str]
    header: list[str]

    def __getitem__(self, column: str | int) -> str:
        place = column if isinstance(column, int) else _place_in(self.header, column)
        return self.cells[place].strip() if place is not None and place < len(self.cells) else ""

    def __setitem__(self, place: int, text: str) -> None:
        self.cells.extend([""] * (place + 1 - len(self.cells)))
        self.cells[place] = text

    @property
    def filled(self) -> list[int]:
        """The places of the cells that are not blank."""
        return [place for place, cell in enumerate(self.cells) if cell.strip()]


@dataclass(frozen=True)
class Table:
    """A worksheet, or a CSV file split at one separator. Every cell is text."""

    cells: list[list[str]]
    separator: str = ","
    line_end: str = "\r\n"
    encoding: str = "utf-8-sig"  # to write it in. Without the BOM, Excel garbles accents.
    fault: str = ""  # why the cells cannot be trusted
    name: str = ""  # of a worksheet


@dataclass(frozen=True)
class Sheet:
    """A table whose header has been found."""

    path: Path
    table: Table
    header_at: int
    other_worksheets: list[str]  # the names of those that are not empty

    @classmethod
    def read(cls, path: Path, what: str, *headers: Sequence[str]) -> "Sheet":
        """Take as the header the first row that has all the columns of one of `headers`."""
        found, tables = [], read_tables(path)
        for table in tables:
            places = (
                place
                for place, cells in enumerate(table.cells)
                if any(_has(cells, columns) for columns in headers)
            )
            if (place := next(places, None)) is not None:
                others = [t.name for t in tables if t.name != table.name and t.cells]
                found.append(cls(path, table, place, others))
        if not found:
            wanted = "; or ".join(", ".join(columns) for columns in headers)
            raise UserError(f"{path} is not {what}: no row has the columns {wanted}.")
        if len(found) > 1 and found[0].other_worksheets:
            raise UserError(f"{path} has {len(found)} such worksheets. Save each as its own file.")
        if found[0].table.fault:
            raise UserError(f"{path}, {found[0].table.fault}")
        return found[0]

    @property
    def header(self) -> list[str]:
        return self.table.cells[self.header_at]

    def has(self, *columns: str) -> bool:
        return _has(self.header, columns)

    def place_of(self, column: str) -> int:
        return [*map(_plain, self.header)].index(_plain(column))

    def all_rows(self) -> list[Row]:
        """Return the rows above the header too. Blank rows and the header are left out."""
        rows = (Row(number, cells, self.header) for number, cells in enumerate(self.table.cells, 1))
        return [row for row in rows if row.filled and row.cells != self.header]

    def rows(self) -> Iterator[Row]:
        """Yield the rows below the header. Only titles, of one or two cells, may be above it."""
        for row in self.all_rows():
            where = f"{self.path}, row {row.number}"
            if row.number <= self.header_at:
                if len(row.filled) > 2:
                    raise UserError(f"{where} is above the header. Move the header to the top.")
            elif row.filled[-1] >= len(self.header):
                raise UserError(
                    f"{where} has more cells than the header. "
                    f'A cell with "{self.table.separator}" in it needs quotes around it.'
                )
            else:
                yield row

    def write(self, path: Path) -> None:
        """Write CSV in UTF-8, which is what an LMS imports."""
        if path.suffix.lower() in WORKBOOKS:
            raise UserError(f"{path} would hold CSV. Give it a name that ends in .csv.")
        table, text = self.table, io.StringIO()
        writer = csv.writer(text, delimiter=table.separator, lineterminator=table.line_end)
        writer.writerows(table.cells)
        write_whole(path, text.getvalue().encode(table.encoding))


def read_tables(path: Path) -> list[Table]:
    """Return each worksheet of a workbook, or a CSV file as each separator would split it."""
    content = path.read_bytes()
    if path.suffix.lower() in WORKBOOKS:
        try:
            book = load_workbook(io.BytesIO(content))
            pages = [book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names]
        except CalamineError as error:
            raise UserError(f"{path} cannot be read as a workbook: {error}") from error
        return [_as_table(page) for page in pages]
    # Only the bytes decide, not how the text looks: an answer may be full of odd symbols.
    readings = from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    text = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if text is None:
        raise UserError(f'{path} is not text. Save it as .xlsx, or as "CSV UTF-8".')
    encoding = "utf-8" if text.encoding == "utf_8" and not text.bom else "utf-8-sig"
    return [_split(str(text), separator, encoding) for separator in ",;\t"]


def read_number(text: str) -> float | None:
    """Read a number with a decimal point or a decimal comma. A blank gives None."""
    if not text:
        return None
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?", text):
        raise UserError(f"{text!r} is not a number")
    return float(text.replace(",", "."))


def _split(text: str, separator: str, encoding: str) -> Table:
    cells: list[list[str]] = []
    fault = ""
    try:
        cells.extend(csv.reader(io.StringIO(text, ""), delimiter=separator, strict=True))
    except csv.Error:
        fault = f'row {len(cells) + 1}: a cell begins with a quote (") and does not end with one.'
    return Table(cells, separator, "\r\n" if "\r\n" in text else "\n", encoding, fault)


def _as_table(page: CalamineSheet) -> Table:
    rows = page.to_python(skip_empty_area=False, preserve_errors=True)
    return Table([[_as_text(value) for value in row] for row in rows], name=page.name)


def _as_text(value: object) -> str:
    if isinstance(value, CellError):
        return value.value  # such as #DIV/0!
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _has(header: list[str], columns: Sequence[str]) -> bool:
    return {*map(_plain, columns)} <= {*map(_plain, header)}


def _place_in(header: list[str], column: str) -> int | None:
    return next((i for i, title in enumerate(header) if _plain(title) == _plain(column)), None)


def _plain(title: str) -> str:
    """Drop what people vary in a column's title: spaces, letter case and a plural's s."""
    return re.sub(r"[\s_-]+", "", title).casefold().removesuffix("s")
