// Float64 vectors of the sampler's dimension.
#pragma once

#include <cmath>
#include <new>
#include <numeric>
#include <span>
#include <vector>

#include "simd.hpp"

namespace credent {

// With the usual alignment, every access to a wide vector would touch two cache lines.
template <class T> struct VectorAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{sizeof(Vec)};

  VectorAllocator() = default;
  template <class Other> VectorAllocator(const VectorAllocator<Other>&) {}
  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), kAlignment));
  }
  void deallocate(T* values, std::size_t) { ::operator delete(values, kAlignment); }
  bool operator==(const VectorAllocator&) const = default;
};

template <class T> using Aligned = std::vector<T, VectorAllocator<T>>;
using Vector = Aligned<double>;
using View = std::span<const double>;

// Partial sums in a fixed order: vectorised, yet the same wherever the arrays lie in memory.
inline double dot(View a, View b) {
  const std::size_t size = a.size();
  if (size < kDoubleLanes)
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  const auto products = [&](std::size_t i) { return load<Doubles>(&a[i]) * load<Doubles>(&b[i]); };
  Doubles even{}, odd{};
  std::size_t i = 0;
  for (; i + 2 * kDoubleLanes <= size; i += 2 * kDoubleLanes) {
    even += products(i);
    odd += products(i + kDoubleLanes);
  }
  if (i + kDoubleLanes <= size)
    even += products(i);
  // The rest come from the last whole vector, whose other lanes are dropped.
  static constexpr double kLaneNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  const auto first_new = static_cast<double>(kDoubleLanes - size % kDoubleLanes);
  odd += load<Doubles>(kLaneNumbers) >= first_new ? products(size - kDoubleLanes) : Doubles{};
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
