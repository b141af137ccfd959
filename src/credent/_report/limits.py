"""How much a report shows, so that it stays readable and quick to draw for any table."""

# The rows of a table: columns by relevance, or classes.
MAX_TABLE_ROWS = 20
# Targets with panels of their own, and the descriptors or molecules of one column.
MAX_SHOWN = 8
# Columns whose effects are drawn: two rows of three.
MAX_EFFECTS = 6
# For each target: the largest effects, and one row of plots of the strongest pairs.
MAX_TERMS, MAX_INTERACTION_PLOTS = 15, 3
# Curves with figures of their own, and the values of an input at which each is drawn.
MAX_CURVES, MAX_LINES = 3, 3
