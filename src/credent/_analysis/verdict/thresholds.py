"""When each of the verdict's checks fails. docs/verdict.md lists the same rules."""

import math

# A finding must be large enough to matter, and also this many standard errors from zero.
STANDARD_ERRORS = 3.0
# How many targets, rows or values a sentence names before it counts the rest.
MAX_LISTED = 4

# Held-out predictions

# With fewer independent rows, a coverage of 70% cannot be told from 90%.
MIN_HELD_OUT = 30
# Below this, 90% intervals miss twice as often as they should.
MIN_COVERAGE = 0.8
# Above this, they miss a fifth as often as they should.
MAX_COVERAGE = 0.98
# The stated probability of the predicted class, minus the accuracy.
MAX_OVERCONFIDENCE = 0.1
# The mean error as a share of the RMSE. A smaller bias adds under 2% to the RMSE.
MAX_BIAS = 0.2
# How much worse than a baseline's the CRPS or log loss may be, as a share of it.
MAX_LOSS = 0.1
# Differences below this share of the constant model's score do not matter, even if they are real.
NEGLIGIBLE = 0.01
# A gain of this share of the constant model's CRPS explains about a fifth of the variance.
SMALL_GAIN = 0.1
# Between the errors of neighbouring rows. A weaker drift explains under a tenth of their variance.
MAX_AUTOCORRELATION = 0.3
# The share of an error that known results must remove, for the verdict to say that they help.
MIN_KNOWN_GAIN = 0.05

# The sampler and the noise

# In predictive sds. Halves this far apart put the mean a quarter of an sd off, which costs 0.03 in
# log-likelihood.
MAX_DISAGREEMENT = 0.5
# The change in log-likelihood per value during sampling, as from noise that changes by a tenth.
MAX_TREND = 0.1
# How far a chain's log-likelihood per value may be below the others', as from twice the noise.
MAX_SHORTFALL = math.log(2)
# The same for classes, where guessing between two costs only log 2 in all.
MAX_CLASS_SHORTFALL = 0.25
# A chain's RMSE over the others'. It finds a chain that treats a hard region as noise.
MAX_ERROR_RATIO = 4.0
# A chain fails if it diverges on more than this share of its draws, or moves on less.
RARELY = 0.05
# The usual limit (Vehtari et al., arXiv 1903.08008). It only decides the wording of a note.
MAX_RHAT = 1.01
# Noise that is this many times too small makes a 90% interval cover 73%.
MAX_NOISE_RATIO = 1.5

# Monotonic constraints

# Higher than STANDARD_ERRORS, since the worst of many comparisons is taken.
MONOTONIC_STANDARD_ERRORS = 3.5
# A change against the constraint is ignored if it is below this share of the residuals' sd.
MAX_REVERSAL = 0.25
