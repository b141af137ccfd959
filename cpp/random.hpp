// xoshiro256++ (Blackman and Vigna, arXiv 1805.01407).
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

namespace credent {

struct Random {
  std::array<std::uint64_t, 4> state;

  // Strictly between 0 and 1.
  double uniform() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }

  // Marsaglia's polar method. A spare value is dropped, since keeping it would be hidden state.
  void fill_normal(std::span<double> values) {
    for (std::size_t i = 0; i < values.size();) {
      const double x = 2 * uniform() - 1, y = 2 * uniform() - 1, squared = x * x + y * y;
      if (squared >= 1)
        continue;
      const double factor = std::sqrt(-2 * std::log(squared) / squared);
      values[i++] = x * factor;
      if (i < values.size())
        values[i++] = y * factor;
    }
  }

  std::uint64_t next() {
    const std::uint64_t result = std::rotl(state[0] + state[3], 23) + state[0];
    const std::uint64_t shifted = state[1] << 17;
    state[2] ^= state[0];
    state[3] ^= state[1];
    state[1] ^= state[2];
    state[0] ^= state[3];
    state[2] ^= shifted;
    state[3] = std::rotl(state[3], 45);
    return result;
  }
};

} // namespace credent
