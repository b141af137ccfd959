// xoshiro256++ (Blackman and Vigna, arXiv 1805.01407), whose whole state is the caller's array.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

namespace credent {

class Random {
public:
  explicit Random(std::span<std::uint64_t, 4> state) : state_(state) {}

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

private:
  std::uint64_t next() {
    const std::uint64_t result = std::rotl(state_[0] + state_[3], 23) + state_[0];
    const std::uint64_t shifted = state_[1] << 17;
    state_[2] ^= state_[0];
    state_[3] ^= state_[1];
    state_[1] ^= state_[2];
    state_[0] ^= state_[3];
    state_[2] ^= shifted;
    state_[3] = std::rotl(state_[3], 45);
    return result;
  }

  std::span<std::uint64_t, 4> state_;
};

} // namespace credent
