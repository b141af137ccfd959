"""What to measure next. This layer knows a model only as joint draws of its functions."""
