// The likelihood of a function plus noise, for values that are exact or censored to an interval.
#pragma once

#include "noise.hpp"
#include "shapes.hpp"

namespace credent {

template <class Shape> struct Continuous {
  CREDENT_INLINE static Term at(const Observations& seen, Index target, Index v, Vec function,
                                Vec variance) {
    const Term exact = at_point(seen.targets[target][v] - function, variance);
    if (!seen.lower)
      return exact;
    const Vec lower = seen.lower[target][v], upper = seen.upper[target][v];
    const Term between = in_interval(lower - function, upper - function, variance);
    const IntVec inexact = lower < upper;
    return {inexact ? between.log_density : exact.log_density,
            inexact ? between.on_function : exact.on_function,
            inexact ? between.on_variance : exact.on_variance};
  }

private:
  CREDENT_INLINE static Term at_point(Vec residual, Vec variance) {
    const Vec precision = 1.0f / variance, z2 = residual * precision * residual;
    const Height height = Shape::at(z2);
    return {height.log_density - 0.5f * log(variance), height.weight * residual * precision,
            0.5f * (height.weight * z2 - 1.0f) * precision};
  }

  static Term in_interval(Vec lower, Vec upper, Vec variance) {
    // Reflected so that its middle is not below 0, the interval is (a, b) in sds.
    const IntVec reflected = lower + upper < 0.0f;
    const Vec per_sd = 1.0f / sqrt(variance), a = (reflected ? -upper : lower) * per_sd;
    const Vec b = at_most((reflected ? -lower : upper) * per_sd, 1e3f * (abs(a) + 1.0f));
    // In the tail, everything is relative to the density at a, which may underflow.
    const IntVec in_tail = a > 0.0f;
    const Vec log_at_a = Shape::at(a * a).log_density, log_unit = in_tail ? log_at_a : Vec{};
    const Vec at_a = exp(log_at_a - log_unit), at_b = exp(Shape::at(b * b).log_density - log_unit);
    const Vec beyond_a = at_a * Shape::mills_ratio(abs(a));
    const Vec chance = (in_tail ? beyond_a : 1.0f - beyond_a) - at_b * Shape::mills_ratio(b);
    const Vec on_shift = (at_a - at_b) / chance * per_sd;
    return {log_unit + log(chance), reflected ? -on_shift : on_shift,
            0.5f * (a * at_a - b * at_b) / (chance * variance)};
  }
};

} // namespace credent
