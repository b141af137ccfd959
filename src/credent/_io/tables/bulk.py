"""Fast parsing of delimited text by Arrow, where that gives the same cells as the csv module."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv


def is_well_quoted(text: str, separator: str) -> bool:
    """Check that quotation marks only enclose whole cells, since Arrow accepts stray ones."""
    if '"' not in text:
        return True
    ends = rf"\x{{{ord(separator):x}}}\r\n"
    cell = rf'(?:"(?:[^"]|"")*"|[^"{ends}]*)'
    return pc.match_substring_regex(text, rf"\A(?:{cell}[{ends}])*{cell}\z").as_py()


def parse_columns(text: str, separator: str, width: int) -> list[pa.Array] | None:
    """Return stripped columns, or None unless every line is blank or has `width` cells."""
    if "\ufeff" in text or not separator.isascii():
        return None
    names = list(map(str, range(width)))
    try:
        table = pa.csv.read_csv(
            pa.py_buffer(text.encode()),
            pa.csv.ReadOptions(column_names=names),
            pa.csv.ParseOptions(
                delimiter=separator, newlines_in_values='"' in text, ignore_empty_lines=False
            ),
            pa.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())
            ),
        )
    except pa.ArrowInvalid:
        return None
    spaces = set(' \t\v\f\x1c\x1d\x1e\x1f"') - {separator}  # quotation marks may hold any other
    if text.isascii() and not any(space in text for space in spaces):
        return table.columns
    return list(map(pc.utf8_trim_whitespace, table.columns))
