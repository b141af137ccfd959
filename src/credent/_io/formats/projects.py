"""The records of an app's work folder, from the release that ran the command line for each step."""

from typing import Any


def upgrade_step(record: dict[str, Any]) -> dict[str, Any]:
    """Such a record has the command's words and printed lines, but does not list its files."""
    if "output" in record:
        return record
    words = record["words"]
    inputs = record.get("files") or {"fit": words[1:2], "predict": words[1:3]}[words[0]]
    return {"notes": record["said"], **record, "files": inputs, "output": words[-1], "python": None}
