"""Files of older formats, converted into current records as they are read.

No other code knows of an older format. docs/file-format.md describes the current one, and
tests/fixtures holds files of each.
"""

FORMAT = 4
MODEL, MODULE_POSTERIOR, CHECKPOINT = "model", "module posterior", "checkpoint"
