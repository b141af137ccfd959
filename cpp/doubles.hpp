// Functions of vectors of float64, for sums whose terms cancel beyond float32's digits.
#pragma once

#include "simd.hpp"

namespace credent {

using Words = std::uint64_t __attribute__((vector_size(4 * kLanes)));

// To a relative 1e-14. It saturates rather than overflow.
inline Doubles exp(Doubles x) {
  constexpr double kRounder = 0x1.8p52; // adding it leaves the nearest integer in the low bits
  x = x > 700 ? 700 : x < -700 ? -700 : x;
  const Doubles rounded = x * std::numbers::log2e + kRounder;
  const Doubles rest = x - (rounded - kRounder) * std::numbers::ln2;
  Doubles series{};
  CREDENT_UNROLL
  for (int k = 12; k > 0; --k)
    series = 1 + series * (rest * (1.0 / k));
  return series * std::bit_cast<Doubles>((std::bit_cast<Words>(rounded) + 1023) << 52);
}

// log(1 + x), given both x and 1 + x, by the method of float32's `log`.
inline Doubles log1p(Doubles x, Doubles sum) {
  constexpr auto kOne = std::bit_cast<std::uint64_t>(1.0);
  constexpr auto kRootHalf = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  const Words biased = (std::bit_cast<Words>(sum) + (kOne - kRootHalf)) >> 52;
  const auto mantissa = std::bit_cast<Doubles>(std::bit_cast<Words>(sum) - (biased << 52) + kOne);
  const Doubles exponent =
      std::bit_cast<Doubles>(biased | std::bit_cast<std::uint64_t>(0x1p52)) - (0x1p52 + 1023);
  const Doubles ratio = (exponent == 0 ? x : mantissa - 1) / (mantissa + 1);
  Doubles series{};
  CREDENT_UNROLL
  for (int k = 17; k > 0; k -= 2)
    series = series * (ratio * ratio) + 2.0 / k;
  const Doubles nan_unless_finite = sum * 0;
  return exponent * std::numbers::ln2 + ratio * series + nan_unless_finite;
}

CREDENT_INLINE Doubles log1p(Doubles x) { return log1p(x, 1 + x); }
CREDENT_INLINE Doubles log(Doubles x) { return log1p(x - 1, x); }

} // namespace credent
