"""The verdict on a fit: whether it can be trusted, and if not, what to change.

`diagnostics` holds the result, and gathers it from `prediction_checks` on held-out rows, and from
`sampler_checks` and `noise_checks` on training rows. `fitted` adds what only an estimator knows:
`monotonic_checks`, `data_notes` and the choice of `fixes`. `thresholds` says when a check fails.
"""
