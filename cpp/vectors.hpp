// Float64 vectors of the sampler's dimension.
#pragma once

#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "simd.hpp"

namespace credent {

using Vector = std::vector<double>;
using View = std::span<const double>;

// Partial sums in a fixed order: vectorised, yet the same wherever the arrays lie in memory.
inline double dot(View a, View b) {
  const std::size_t size = a.size();
  if (size < kDoubleLanes)
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  const auto products = [&](std::size_t i) { return load<Doubles>(&a[i]) * load<Doubles>(&b[i]); };
  // The odd elements come first, from a whole vector whose other lanes are dropped.
  static constexpr double kLaneNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  std::size_t i = size % kDoubleLanes;
  Doubles even = load<Doubles>(kLaneNumbers) < static_cast<double>(i) ? products(0) : Doubles{},
          odd{};
  for (; i + 2 * kDoubleLanes <= size; i += 2 * kDoubleLanes) {
    odd += products(i);
    even += products(i + kDoubleLanes);
  }
  if (i < size)
    odd += products(i);
  return sum_lanes(even + odd);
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
