"""A CSV file as a spreadsheet saves it. Cells that we do not set are written back as they were."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import write_whole

_BOM = "\ufeff"
csv.field_size_limit(2**24)  # an essay is one cell


@dataclass(frozen=True)
class Row:
    """`row["email"]` is that cell without spaces around it, or "" if there is no such column."""

    number: int  # as a spreadsheet counts
    cells: list[str]
    header: list[str]

    def __getitem__(self, column: str | int) -> str:
        places = dict(zip(map(_plain, self.header), range(len(self.header)), strict=True))
        place = column if isinstance(column, int) else places.get(_plain(column), len(self.cells))
        return self.cells[place].strip() if place < len(self.cells) else ""

    def __setitem__(self, place: int, text: str) -> None:
        self.cells.extend([""] * (place + 1 - len(self.cells)))
        self.cells[place] = text


@dataclass(frozen=True)
class Sheet:
    path: Path
    text: str
    separator: str
    table: list[list[str]]
    header_at: int

    @classmethod
    def read(cls, path: Path, what: str, *headers: Sequence[str]) -> "Sheet":
        """Its header is the first row that has all the columns of one of `headers`."""
        try:
            text = path.read_bytes().decode("utf-8")
        except UnicodeDecodeError:
            raise UserError(f'{path} is not CSV in UTF-8. Save it as "CSV UTF-8".') from None
        for separator in ",;\t":
            table = list(csv.reader(io.StringIO(text.removeprefix(_BOM), ""), delimiter=separator))
            for place, cells in enumerate(table):
                if any({*map(_plain, columns)} <= {*map(_plain, cells)} for columns in headers):
                    return cls(path, text, separator, table, place)
        wanted = "; or ".join(", ".join(columns) for columns in headers)
        raise UserError(f"{path} is not {what}: no row has the columns {wanted}.")

    @property
    def header(self) -> list[str]:
        return self.table[self.header_at]

    def has(self, *columns: str) -> bool:
        return {*map(_plain, columns)} <= {*map(_plain, self.header)}

    def place_of(self, column: str) -> int:
        return [*map(_plain, self.header)].index(_plain(column))

    def rows(self) -> Iterator[Row]:
        """Those below the header that are not blank."""
        for number, cells in enumerate(self.table[self.header_at + 1 :], self.header_at + 2):
            if "".join(cells[len(self.header) :]).strip():
                raise UserError(
                    f"{self.path}, row {number} has more cells than the header. "
                    f'A cell with "{self.separator}" in it needs quotes around it.'
                )
            if "".join(cells).strip() and cells != self.header:
                yield Row(number, cells, self.header)

    def write(self, path: Path) -> None:
        text = io.StringIO(_BOM * self.text.startswith(_BOM), "")
        text.seek(0, io.SEEK_END)
        ending = "\r\n" if "\r\n" in self.text else "\n"
        csv.writer(text, delimiter=self.separator, lineterminator=ending).writerows(self.table)
        write_whole(path, text.getvalue())


def read_number(text: str) -> float | None:
    """With a decimal point or a decimal comma. None for a blank."""
    if not text:
        return None
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?", text):
        raise UserError(f"{text!r} is not a number")
    return float(text.replace(",", "."))


def _plain(title: str) -> str:
    return re.sub(r"[\s_-]+", "", title).casefold()
