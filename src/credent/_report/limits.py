"""How much a report shows, so that it stays readable and quick to draw for any table."""

# The rows of a table: columns by relevance, or classes.
MAX_TABLE_ROWS = 20
# Targets with panels of their own, and the descriptors or molecules of one column.
MAX_SHOWN = 8
# Columns whose effects are drawn: two rows of three.
MAX_EFFECTS = 6
