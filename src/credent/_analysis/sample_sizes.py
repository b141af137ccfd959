"""How many rows and draws an analysis reads, so that it costs about the same on any table."""

# An average over this many rows has a standard error of about 2% of their sd.
SAMPLED_ROWS = 2048
# For an average that is repeated at many points, such as each step of a curve.
ROWS_PER_POINT = 64
# Enough draws for a posterior mean that only ranks or screens.
DRAWS_FOR_MEAN = 16
# Enough draws for a 90% interval, with ten beyond each end.
DRAWS_FOR_INTERVAL = 200
# With fewer, a 90% interval has under two draws beyond each end.
MIN_DRAWS = 40
# The size of a temporary array: 16 MB of float64.
VALUES_AT_ONCE = 2**21
