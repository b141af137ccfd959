"""What "auto" means. docs/model.md gives the reasons for these numbers."""

from dataclasses import asdict, dataclass
from typing import Any, Self


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The thresholds that choose a model and a budget, and what they chose.

    A fit and a checkpoint each store theirs, so they go on under it whatever a later release
    prefers. A choice that is already made is kept, and an infinite threshold turns its rule off.
    """

    # The choices. A log origin is None for a target on its own scale.
    hidden: tuple[int, ...] | None = None
    activation: str | None = None
    has_trend: bool = False
    log_origins: tuple[float | None, ...] | None = None

    # The network: its hidden layers and activation on small, middling and large tables.
    small_table: int = 250
    large_table: int = 4000
    architectures: tuple[tuple[tuple[int, ...], str], ...] = (
        ((16, 16), "silu"),
        ((16, 16, 16, 16), "mixed"),
        ((32, 32, 32), "mixed"),
    )
    # Where silu is the only activation, the network's own ends are straight.
    rows_for_trend: float = 250
    # So many targets are a curve. They share a wider network, and each has a constant noise.
    many_targets: float = 9

    # Held-out rows. Each chain leaves out a fold, until this share of a lengthened warm-up.
    folds: int = 8
    fewest_rows_to_hold_out: int = 8
    extra_work: float = 0.3
    scored_from: float = 0.65
    rows_return_at: float = 0.85

    # It runs in rounds of doubling length, until one lowers the log of the held-out error by less.
    least_gain: float = 0.05
    precise_below: float = 0.15  # sds; a fit with a smaller mean error runs to the end
    overfitted_beyond: float = 2.0  # as does a descent's, if this many times that on seen rows
    patient_beyond: float = 1.75  # beyond this ratio, the mean of two rounds' gains counts too
    most_rounds: int = 8
    fewest_round_steps: int = 90
    # The noise that a descent has fitted takes longer to fade, and hardly shows in that error.
    fewest_steps_after_descent: int = 250

    # Local detail must raise the log evidence by this much, and by 2 for each input that it uses.
    detail_gain: float = 5.0
    effort_for_detail: float = 0.1  # below it, the search would take longer than the sampling
    # With less noise than this share of the sd, it is also tried in the network's place.
    noise_free_below: float = 0.03
    most_rows_alone: int = 800

    # The inputs.
    skewed_beyond: float = 1.0
    many_decades: float = 3.0
    wild_gap: float = 10.0  # a wild value is this many times as far out as the one before it
    linear_within: float = 5.0  # sds, or the training range if that is wider
    rounding: float = 2e-6  # a few values that agree to this share are one constant

    # The targets.
    coarse_step: float = 0.25  # sds
    pile_share: float = 0.01
    tie_share: float = 0.1  # so many at one value inside the range make the noise constant
    log_scatter: float = 0.3  # less relative noise is as good as symmetric
    significance: float = 1e-3
    log_headroom: float = 1.0  # sds of log y above the data, where its growth turns linear

    # The noise.
    noise_ratio: float = 10.0
    noise_ratio_on_log: float = 3.0
    misfit: float = 0.1  # sds; the function's typical error beside a stated noise, under the prior

    # Format 1 had none of the rules for targets, levels or unknown inputs, but a few of its own.
    is_format_1: bool = False

    # The budget. A chain takes `reference_steps` where a step costs `reference_work`, in rows ×
    # weights. Dearer steps are fewer, though not in proportion: more data deserves more time.
    reference_steps: int = 16_000
    reference_work: int = 750_000
    work_exponent: float = 0.4
    fewest_steps: int = 2000
    warm_share: float = 0.28
    # From so many rows a step reads one mini-batch. A chain takes `batch_steps` on a million rows.
    rows_for_mini_batches: float = 100_000
    batch_steps: int = 80_000
    batch_exponent: float = 0.2
    most_batch_rounds: int = 2  # such steps are short, and so brief rounds would show no gain

    # Warm-up. Below these, the full gradient is too cheap for the trick to pay.
    rows_to_rotate: int = 100
    rows_to_descend: int = 250
    # With fewer, an optimiser fits the noise through useless inputs before the prior drops them.
    rows_per_input_weight_to_descend: int = 5
    descent_share: float = 0.4
    # For this share the prior's scales stay as they start, with the noise even and every input on.
    held_share: float = 0.25
    first_log_scale: float = 0.0
    first_log_noise_scale: float = -2.5

    def to_record(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(**{name: _as_tuples(value) for name, value in record.items()})


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
