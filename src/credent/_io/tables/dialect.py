"""A table's formatting conventions, so that new rows can be pasted into it and read back."""

import re
import warnings
from dataclasses import dataclass, field
from typing import Self

import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_float_dtype, is_numeric_dtype
from pandas.tseries.api import guess_datetime_format

from credent._io.tables.dates import looks_like_date
from credent._io.tables.delimited import named_separator
from credent._io.tables.notation import parse_number
from credent._io.tables.table import Table
from credent._options import FileOptions


@dataclass(frozen=True)
class Dialect:
    """percentages: the columns in which 0.12 is 12%. dates: by column, a pattern for `strftime`."""

    separator: str = ","
    encoding: str | None = None
    decimal: str = "."
    percentages: frozenset[str] = frozenset()
    dates: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, cells: pd.DataFrame) -> Self:
        source, notation, dates = table.source, table.notation, {}
        for name, column in cells.items():
            if len(filled := column[~notation.gaps(column)]):
                order = table.dates.stated or table.dates.orders.get(name, "dmy")
                dates[name] = _date_pattern(filled.iloc[-1], order)
        return cls(
            source.separator or ",",
            None if source.encoding == "ascii" else source.encoding,
            notation.decimal or ("." if notation.presumes_point else ","),
            frozenset(name for name, x in cells.items() if x.str.endswith("%").any()),
            {name: pattern for name, pattern in dates.items() if pattern},
        )

    @classmethod
    def stated(cls, options: FileOptions) -> Self:
        """Take the dialect from the user's options, when there is no table yet."""
        separator = options.separator or (";" if options.decimal == "," else ",")
        return cls(named_separator(separator), options.encoding, options.decimal or ".")

    def format(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Write numbers and dates as text in this dialect. Labels stay as they are."""
        texts = pd.DataFrame({name: self._column(name, x) for name, x in rows.items()})
        # Where spaces separate the cells, an empty one would vanish.
        return texts.replace("", "NA") if self.separator == " " else texts

    def with_own_decimal_mark(self, cell: str) -> str:
        """Convert a typed number that can only be read with the other decimal mark."""
        other = "." if self.decimal == "," else ","
        ours, theirs = (parse_number(cell.lstrip("<>≤≥= "), x) for x in (self.decimal, other))
        if theirs is None or other not in cell or (self.decimal in cell and ours is not None):
            return cell
        if ours is not None:
            raise ValueError(
                f"In {cell!r}, the mark could stand for decimals or for thousands. Write decimals "
                f"with {self.decimal!r}, and thousands without a mark."
            )
        return cell.translate(str.maketrans(".,", ",."))

    def _column(self, name: str, values: pd.Series) -> pd.Series:
        if is_datetime64_any_dtype(values) and name in self.dates:
            texts = values.dt.strftime(self.dates[name])
        elif is_numeric_dtype(values) and name in self.percentages:
            texts = values.map(lambda value: self._number(f"{100 * value:.12g}") + "%")
        elif is_float_dtype(values):
            texts = values.map(lambda value: self._number(str(value).removesuffix(".0")))
        else:
            texts = values.astype(object).map(str)
        return texts.astype(object).mask(values.isna(), "")

    def _number(self, text: str) -> str:
        if self.decimal == ".":
            return text
        # 5,874 could be thousands, and 5,8740 cannot.
        return text.replace(".", ",") + "0" * bool(re.fullmatch(r"-?[1-9]\d?\d?\.\d{3}", text))


def _date_pattern(cell: str, order: str) -> str | None:
    if not looks_like_date(cell):
        return None
    if re.match(r"\d{4}", cell) or order == "ymd":
        return guess_datetime_format(cell) if cell[:4].isdigit() else "%y-%m-%d"
    whole = re.sub(r"^(\d\d?[/. -]\w+[/. -])(\d\d)\b", r"\g<1>20\2", cell)  # as pandas needs
    with warnings.catch_warnings(action="ignore"):  # of a day that can only come first
        pattern = guess_datetime_format(whole, dayfirst=order == "dmy")
    return pattern and (pattern if whole == cell else pattern.replace("%Y", "%y"))
