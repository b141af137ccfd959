// Float64 vectors of the sampler's dimension.
#pragma once

#include <cmath>
#include <cstring>
#include <span>
#include <vector>

#include "simd.hpp"

namespace credent {

using Vector = std::vector<double>;
using View = std::span<const double>;

// Partial sums in a fixed order: vectorised, yet the same wherever the arrays lie in memory.
inline double dot(View a, View b) {
  using Doubles = double __attribute__((vector_size(4 * kLanes)));
  constexpr std::size_t kWidth = kLanes / 2;
  const auto load = [](const double* from) {
    Doubles loaded;
    std::memcpy(&loaded, from, sizeof loaded);
    return loaded;
  };
  double sum = 0;
  std::size_t i = 0;
  if (a.size() >= 2 * kWidth) {
    Doubles even{}, odd{};
    for (; i + 2 * kWidth <= a.size(); i += 2 * kWidth) {
      even += load(&a[i]) * load(&b[i]);
      odd += load(&a[i + kWidth]) * load(&b[i + kWidth]);
    }
    even += odd;
    for (std::size_t lane = 0; lane < kWidth; ++lane)
      sum += even[lane];
  }
  for (; i < a.size(); ++i)
    sum += a[i] * b[i];
  return sum;
}

inline void add_scaled(std::span<double> to, double factor, View from) {
  for (std::size_t i = 0; i < to.size(); ++i)
    to[i] += factor * from[i];
}

inline void normalise(std::span<double> vector) {
  const double factor = 1 / std::sqrt(dot(vector, vector));
  for (double& x : vector)
    x *= factor;
}

} // namespace credent
