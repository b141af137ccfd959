// The negative binomial. Its terms cancel to a few digits at large counts, so it runs in float64.
#pragma once

#include "doubles.hpp"
#include "noise.hpp"

namespace credent {

struct NegativeBinomial {
  static Term at(const Observations& seen, Index target, Index v, Vec function, Vec variance) {
    const Vec log_mean = seen.log_exposure ? function + seen.log_exposure[target][v] : function;
    const Halves counts = widen(seen.targets[target][v]), log_means = widen(log_mean),
                 variances = widen(variance);
    Halves log_density, on_function, on_variance;
    for (int half = 0; half < 2; ++half) {
      const Doubles count = counts[half], size = 1 / variances[half], mean = exp(log_means[half]);
      const Doubles odds = mean * variances[half], log_failure = -log1p(odds);
      const Ways ways = ways_of(count, size);
      log_density[half] = ways.log + count * log_means[half] + (count + size) * log_failure;
      on_function[half] = (count - mean) / (1 + odds);
      on_variance[half] = size * (on_function[half] - size * (ways.digammas + log_failure));
    }
    return {narrow(log_density), narrow(on_function), narrow(on_variance)};
  }

private:
  // Stirling's series is good to 1e-7 once a gamma function's argument is raised by this much.
  static constexpr int kShift = 6;

  // log(Γ(count + size) / (Γ(size)·count!·size^count)), and ψ(count + size) − ψ(size).
  struct Ways {
    Doubles log, digammas;
  };

  CREDENT_INLINE static Ways ways_of(Doubles count, Doubles size) {
    const Shifted low(size), high(size + count), own(count + 1);
    const Doubles growth = log1p(count * low.inverse);
    return {(low.value - 0.5) * growth + count * log(high.value * own.inverse / size) -
                (kShift + 0.5) * log(own.value) + log(low.factors / high.factors * own.factors) +
                high.log_rest() - low.log_rest() - own.log_rest() + (kShift + 1 - kLogRootTwoPi),
            growth + high.digamma_rest() - low.digamma_rest()};
  }

  static constexpr double kLogRootTwoPi = 0.9189385332046728;

  // Γ(x) = Γ(value) / factors, where value = x + kShift.
  struct Shifted {
    Doubles value, inverse, factors, on_x = 1 + Doubles{};

    CREDENT_INLINE explicit Shifted(Doubles x) : value(x + kShift), inverse(1 / value), factors(x) {
      CREDENT_UNROLL
      for (int k = 1; k < kShift; ++k) {
        on_x = on_x * (x + k) + factors;
        factors *= x + k;
      }
    }

    // What log Γ(value) and ψ(x) have beyond the leading terms of Stirling's series.
    Doubles log_rest() const { return inverse * (1.0 / 12 - inverse * inverse * (1.0 / 360)); }
    Doubles digamma_rest() const {
      return -inverse * (0.5 + inverse * (1.0 / 12 - inverse * inverse * (1.0 / 120))) -
             on_x / factors;
    }
  };
};

} // namespace credent
