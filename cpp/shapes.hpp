// The shapes of noise in credent._models.distributions.shapes, as functions of z² or of z ≥ 0.
#pragma once

#include "simd.hpp"

namespace credent {

struct Height {
  Vec log_density, weight; // the weight is −2·d(log density)/d(z²)
};

// Mills' ratio is the probability of exceeding z over the density at z. It cannot underflow.
struct Gaussian {
  CREDENT_INLINE static Height at(Vec z2) { return {-0.5f * z2 - 0.91893853f, splat(1.0f)}; }

  // A least-squares fit, good to a relative 3e-7.
  CREDENT_INLINE static Vec mills_ratio(Vec z) {
    const Vec t = 1.0f / (1.0f + 0.3f * z);
    return t * polynomial(2.0f * t - 1.0f, -6.37050100e-05f, 1.65021177e-04f, 6.45697567e-04f,
                          -1.39417803e-03f, -6.04276460e-03f, 4.53894294e-03f, 6.95778451e-02f,
                          2.16949554e-01f, 4.12540021e-01f, 5.56397786e-01f);
  }
};

// Four degrees of freedom, and unit variance.
struct Student {
  CREDENT_INLINE static Height at(Vec z2) {
    return {1.09861229f - 2.5f * log(2.0f + z2), 5.0f / (2.0f + z2)};
  }

  CREDENT_INLINE static Vec mills_ratio(Vec z) {
    const Vec root = sqrt(2.0f + z * z), sine = z / root;
    return root * (2.0f + sine) / (3.0f * (1.0f + sine) * (1.0f + sine));
  }
};

struct LongTailed {
  static constexpr float kShare = 0.05f;

  CREDENT_INLINE static Height at(Vec z2) {
    const Height tail = Student::at(z2);
    const Vec core = core_over_tail(z2, tail), both = core + kShare;
    return {tail.log_density + log(both), (core + kShare * tail.weight) / both};
  }

  CREDENT_INLINE static Vec mills_ratio(Vec z) {
    const Vec core = core_over_tail(z * z, Student::at(z * z));
    return (core * Gaussian::mills_ratio(z) + kShare * Student::mills_ratio(z)) / (core + kShare);
  }

private:
  CREDENT_INLINE static Vec core_over_tail(Vec z2, Height tail) {
    return (1 - kShare) * exp(Gaussian::at(z2).log_density - tail.log_density);
  }
};

} // namespace credent
