"""The row counts at which the default fit changes its model or its sampler."""

SMALL_TABLE, LARGE_TABLE, HUGE_TABLE = 250, 4000, 20_000
