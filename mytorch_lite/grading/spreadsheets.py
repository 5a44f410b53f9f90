"""Reads tables as spreadsheets save them, and writes CSV in which students' text stays text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes
from python_calamine import CalamineError, CellError, load_workbook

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
    sheet: "Sheet"

    def __getitem__(self, column: str | int) -> str:
        place = column if isinstance(column, int) else self.sheet.place_of(column)
        return self.cells[place].strip() if 0 <= place < len(self.cells) else ""

    def __setitem__(self, place: int, text: str) -> None:
        self.cells.extend([""] * (place + 1 - len(self.cells)))
        self.cells[place] = text

    @property
    def filled(self) -> list[int]:
        """Return the places of the cells that are not blank."""
        return [place for place, cell in enumerate(self.cells) if cell.strip()]

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            raise UserError(f"{self.sheet.path}, row {self.number}: {error}") from error


@dataclass
class Sheet:
    """A sheet is a worksheet, or a CSV file split at one separator. Every cell is text."""

    path: Path
    cells: list[list[str]]
    separator: str = ","
    line_end: str = "\r\n"
    encoding: str = "utf-8-sig"  # for writing. Without the BOM, Excel garbles accents
    fault: str = ""  # why the cells cannot be trusted
    other_worksheets: list[str] = field(default_factory=list)  # those that are not empty
    header_at: int = 0

    @staticmethod
    def read(path: Path, what: str, *headers: Sequence[str]) -> "Sheet":
        """Read a file. Its header is the first row that has all the columns of one of `headers`."""
        found = [sheet for sheet in readings_of(path) if sheet._find_header(headers)]
        if not found:
            wanted = "; or ".join(", ".join(columns) for columns in headers)
            raise UserError(f"{path} is not {what}: no row has the columns {wanted}.")
        if len(found) > 1 and found[0].other_worksheets:
            raise UserError(f"{path} has {len(found)} such worksheets. Save each as its own file.")
        if found[0].fault:
            raise UserError(f"{path}, {found[0].fault}")
        return found[0]

    def _find_header(self, headers: Sequence[Sequence[str]]) -> bool:
        for place in range(len(self.cells)):
            self.header_at = place
            if any(self.has(*columns) for columns in headers):
                return True
        return False

    @property
    def header(self) -> list[str]:
        return self.cells[self.header_at]

    def has(self, *columns: str) -> bool:
        return {*map(_plain, columns)} <= {*map(_plain, self.header)}

    def place_of(self, column: str) -> int:
        """Return the column's place, or -1 if there is no such column."""
        wanted = _plain(column)
        return next((i for i, title in enumerate(self.header) if _plain(title) == wanted), -1)

    def all_rows(self) -> list[Row]:
        """Return the rows above the header too. Blank rows and the header are left out."""
        rows = (Row(number, cells, self) for number, cells in enumerate(self.cells, 1))
        return [row for row in rows if row.filled and row.cells != self.header]

    def rows(self) -> Iterator[Row]:
        """Yield the rows below the header. Only titles, of one or two cells, may be above it."""
        for row in self.all_rows():
            where = f"{self.path}, row {row.number}"
            if row.number <= self.header_at:
                if len(row.filled) > 2:
                    raise UserError(f"{where} is above the header. Move the header to the top.")
            elif row.filled[-1] >= len(self.header):
                advice = f'A cell with "{self.separator}" in it needs quotes around it.'
                raise UserError(f"{where} has more cells than the header. {advice}")
            else:
                yield row

    def write(self, path: Path) -> None:
        """Write CSV in UTF-8, which is what an LMS imports."""
        _write(
            path, self.cells, self.encoding, delimiter=self.separator, lineterminator=self.line_end
        )


def readings_of(path: Path) -> list[Sheet]:
    """Return each worksheet of a workbook, or a CSV file as each separator would split it."""
    return (_read_workbook if path.suffix.lower() in WORKBOOKS else _read_csv)(path)


def read_number(text: str) -> float | None:
    """Read a number with a decimal point or a decimal comma. A blank gives None."""
    if not text:
        return None
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?", text):
        raise UserError(f"{text!r} is not a number")
    return float(text.replace(",", "."))


def write_csv(path: Path, rows: Iterable[Sequence[object]], for_excel: bool = False) -> None:
    # LibreOffice splits at semicolons too, unless they stand between quotes.
    guarded = (map(_guarded, row) for row in rows)
    _write(path, guarded, "utf-8-sig" if for_excel else "utf-8", quoting=csv.QUOTE_NONNUMERIC)


def unguarded(text: str) -> str:
    """Remove the apostrophe that `write_csv` puts before text that looks like a formula."""
    return text[1:] if _guarded(text[1:]) == text else text


def _guarded(value: object) -> object:
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def _write(path: Path, rows: Iterable[Iterable[object]], encoding: str, **dialect: Any) -> None:
    if path.suffix.lower() in WORKBOOKS:
        raise UserError(f"{path} would hold CSV. Give it a name that ends in .csv.")
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    write_whole(path, text.getvalue().encode(encoding, errors="backslashreplace"))


def _read_workbook(path: Path) -> list[Sheet]:
    try:
        book = load_workbook(io.BytesIO(path.read_bytes()))
        pages = [book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names]
    except CalamineError as error:
        raise UserError(f"{path} cannot be read as a workbook: {error}") from error
    values = {p.name: p.to_python(skip_empty_area=False, preserve_errors=True) for p in pages}
    sheets = []
    for name, rows in values.items():
        others = [other for other in values if other != name and values[other]]
        sheets.append(Sheet(path, [[*map(_as_text, row)] for row in rows], other_worksheets=others))
    return sheets


def _read_csv(path: Path) -> list[Sheet]:
    # Only the bytes decide, not how the text looks: an answer may be full of odd symbols.
    readings = from_bytes(
        path.read_bytes(), cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    best = min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=None)
    if best is None:
        raise UserError(f'{path} is not text. Save it as .xlsx, or as "CSV UTF-8".')
    text, encoding = (
        str(best),
        "utf-8" if best.encoding == "utf_8" and not best.bom else "utf-8-sig",
    )
    sheets = [
        Sheet(path, [], each, "\r\n" if "\r\n" in text else "\n", encoding) for each in ",;\t"
    ]
    for sheet in sheets:
        try:
            sheet.cells += csv.reader(io.StringIO(text, ""), delimiter=sheet.separator, strict=True)
        except csv.Error:
            cause = 'a cell begins with a quote (") and does not end with one.'
            sheet.fault = f"row {len(sheet.cells) + 1}: {cause}"
    return sheets


def _as_text(value: object) -> str:
    if isinstance(value, CellError):
        return value.value  # such as #DIV/0!
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _plain(title: str) -> str:
    """Drop what people vary in a column's title: spaces, letter case and a plural's s."""
    return re.sub(r"[\s_-]+", "", title).casefold().removesuffix("s")
