"""A document's tables, as the library gives them."""

from dataclasses import dataclass, field
from typing import Any

from leanpage.document.model import Table
from leanpage.errors import UsageError
from leanpage.writers.markdown import table_markdown
from leanpage.writers.sheets.values import Number, values_of
from leanpage.writers.text import plain_text


@dataclass(frozen=True, slots=True)
class DocumentTable:
    """One that runs over several pages is joined."""

    pages: list[int]
    caption: str | None
    locator: str | None
    _table: Table = field(repr=False)

    def to_rows(self) -> list[list[str]]:
        """The header comes first. A cell that spans stands in each of its places."""
        rows = [[""] * self._table.columns for _ in range(self._table.rows)]
        for cell in self._table.cells:
            for row in rows[cell.row : cell.row + cell.row_span]:
                row[cell.column : cell.column + cell.column_span] = [
                    plain_text(cell.text, cell.marks)
                ] * cell.column_span
        return rows

    def to_markdown(self) -> str:
        return table_markdown(self._table) + "\n"

    def to_pandas(self) -> Any:
        """A DataFrame under the table's header. A column whose cells are all numbers beyond doubt is numeric."""
        try:
            import pandas
        except ImportError:
            raise UsageError("to_pandas needs pandas: pip install pandas") from None
        rows, header = self.to_rows(), self._table.header_rows * (self._table.header_rows < self._table.rows)
        frame, values = pandas.DataFrame(rows[header:]), list(values_of(self._table))[header:]
        for at in range(self._table.columns):
            cells = [(value[at], row[at]) for value, row in zip(values, rows[header:], strict=True)]
            if any(text for _, text in cells) and all(isinstance(value, Number) or not text for value, text in cells):
                frame[at] = pandas.to_numeric(
                    [f"{value.value:f}" if isinstance(value, Number) else None for value, _ in cells]
                )
        if header:
            frame.columns = [" ".join(filter(None, dict.fromkeys(names))) for names in zip(*rows[:header], strict=True)]
        return frame
