"""Files of older formats, converted into today's records as they are read.

No other code knows of a format. docs/file-format.md describes today's, and tests/fixtures holds
files of each.
"""

FORMAT = 3
MODEL, MODULE_POSTERIOR, CHECKPOINT = "model", "module posterior", "checkpoint"
