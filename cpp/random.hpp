// xoshiro256++ (Blackman and Vigna, arXiv 1805.01407).
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

#include "simd.hpp"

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

// A pair of normal values for each lane, in float32, by Box and Muller's method. They are ten times
// faster than `fill_normal`, and end at 6.7 sds, so they are for samplers that are not exact.
struct NormalPairs {
  // Takes the lane's pair from the generator.
  void draw(std::size_t lane, Random& random) {
    const std::uint64_t word = random.next();
    for_radius_[lane] = static_cast<std::int32_t>(word >> 33);
    for_angle_[lane] = static_cast<std::int32_t>(word);
  }

  std::array<Vec, 2> values() const {
    const auto as_floats = [](const std::int32_t* bits) {
      return __builtin_convertvector(load<IntVec>(bits), Vec);
    };
    const Vec radius = sqrt(-2.0f * log((as_floats(for_radius_) + 0.5f) * 0x1p-31f));
    const Vec half = as_floats(for_angle_) * (std::numbers::pi_v<float> * 0x1p-32f),
              square = half * half;
    const Vec sine = half * polynomial(square, -1 / 39916800.0f, 1 / 362880.0f, -1 / 5040.0f,
                                       1 / 120.0f, -1 / 6.0f, 1.0f);
    const Vec cosine =
        polynomial(square, -1 / 3628800.0f, 1 / 40320.0f, -1 / 720.0f, 1 / 24.0f, -0.5f, 1.0f);
    return {radius * (cosine * cosine - sine * sine), radius * 2.0f * sine * cosine};
  }

private:
  std::int32_t for_radius_[kLanes] = {}, for_angle_[kLanes] = {};
};

} // namespace credent
