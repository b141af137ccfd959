// The negative binomial. Its terms cancel to a few digits at large counts, so it runs in float64.
#pragma once

#include <cmath>

#include "noise.hpp"

namespace credent {

struct NegativeBinomial {
  static Term at(const Observations& seen, Index target, Index v, Vec function, Vec variance) {
    const Vec counts = seen.targets[target][v];
    const Vec log_mean = seen.log_exposure ? function + seen.log_exposure[target][v] : function;
    Term term{};
    for (int lane = 0; lane < kLanes; ++lane) {
      const double count = counts[lane], size = 1.0 / variance[lane];
      if (std::isnan(count))
        continue;
      const double odds = std::exp(static_cast<double>(log_mean[lane])) / size;
      const double log_failure = -std::log1p(odds);
      const double on_function = (count - size * odds) / (1 + odds);
      const Ways ways = count < kFew ? few_ways(count, size) : many_ways(count, size);
      term.log_density[lane] =
          static_cast<float>(ways.log + count * log_mean[lane] + (count + size) * log_failure);
      term.on_function[lane] = static_cast<float>(on_function);
      term.on_variance[lane] =
          static_cast<float>(size * (on_function - size * (ways.digammas + log_failure)));
    }
    return term;
  }

private:
  static constexpr double kFew = 16;

  // log(Γ(count + size) / (Γ(size)·count!·size^count)), and ψ(count + size) − ψ(size).
  struct Ways {
    double log, digammas;
  };

  static Ways few_ways(double count, double size) {
    double product = 1, slope = 0, divisor = 1;
    for (double k = 0; k < count; ++k) {
      slope = slope * (size + k) + product;
      product *= size + k;
      divisor *= size * (k + 1);
    }
    return {std::log(product / divisor), slope / product};
  }

  // The first few factors directly, and the rest by Stirling's series.
  static Ways many_ways(double count, double size) {
    const Ways first = few_ways(kFew, size);
    const double low = size + kFew, high = size + count, growth = std::log1p((count - kFew) / low);
    const double rising = (low - 0.5) * growth + (count - kFew) * (std::log(high / size) - 1) +
                          stirling_rest(high) - stirling_rest(low);
    const double factorial = (count + 0.5) * std::log(count) - count + stirling_rest(count) -
                             ((kFew + 0.5) * std::log(kFew) - kFew + stirling_rest(kFew));
    return {first.log + rising - factorial,
            first.digammas + growth + digamma_rest(high) - digamma_rest(low)};
  }

  static double stirling_rest(double x) { return (1 - 1 / (30 * x * x)) / (12 * x); }
  static double digamma_rest(double x) { return -(0.5 + (1 - 1 / (10 * x * x)) / (12 * x)) / x; }
};

} // namespace credent
