"""The sizes that bound a campaign's time and memory."""

# The random points that a first design or a search starts from, and the shortlist of a long list
# of candidates. Local search makes up for the gaps between them.
N_CANDIDATES = 2048
# The largest batch. Each pick is compared with all the earlier ones, so the cost is quadratic.
MAX_BATCH = 500
# Steps that need only a sample of the measured rows look at no more than this many.
MAX_MEASURED_ROWS = 2000
