// The noise that credent._models.Noise defines, which all regression likelihoods share.
#pragma once

#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "activations.hpp"
#include "family.hpp"

namespace credent {

struct Noise {
  static constexpr float kSmallest = 1e-4f, kLargest = 10.0f;

  Noise(const std::string& kind, std::vector<float> unit, float swing)
      : has_level(kind == "constant" || kind == "varying"), has_outputs(kind == "varying"),
        unit(std::move(unit)), swing(swing) {
    if (!has_level && kind != "known")
      throw std::invalid_argument("unknown noise " + kind);
  }

  struct Variance {
    // The derivative in the noise's level is `on_level`, and in the output `output_share` times
    // that.
    Vec value, on_level, output_share;
  };

  CREDENT_INLINE Variance variance(Index target, Vec level, Vec output) const {
    if (!has_level)
      return {splat(unit[target] * unit[target]), Vec{}, Vec{}};
    Vec share = splat(1.0f);
    if (has_outputs) {
      const Vec bounded = Tanh::value(output * (1 / swing));
      output = swing * bounded;
      share = Tanh::times_slope(share, bounded);
    }
    const Vec gate = sigmoid(level + output - std::log(kLargest));
    const Vec sd = unit[target] * (kSmallest + kLargest * gate);
    return {sd * sd, sd * (2 * unit[target] * kLargest) * gate * (1.0f - gate), share};
  }

  bool has_level, has_outputs;
  std::vector<float> unit;
  float swing;
};

// A value's log density, and its derivatives with respect to the function and the variance.
struct Term {
  Vec log_density, on_function, on_variance;
};

// `Terms::at(seen, target, vector, function, variance)` gives the terms of one vector of rows.
template <class Terms> class ValueFamily final : public Family {
public:
  explicit ValueFamily(Noise noise) : noise_(std::move(noise)) {}

  Index n_targets() const override { return std::ssize(noise_.unit); }
  Index n_outputs() const override { return n_targets() * (noise_.has_outputs ? 2 : 1); }
  Index n_parameters() const override { return noise_.has_level ? n_targets() : 0; }

  Vec evaluate(Strip* outputs, Observations seen, const Vec* parameters,
               Vec* gradient) const override {
    Vec total{};
    for (Index target = 0; target < n_targets(); ++target) {
      Strip* noise_outputs = noise_.has_outputs ? &outputs[n_targets() + target] : nullptr;
      const Vec level = noise_.has_level ? parameters[target] : Vec{};
      // In a separate loop, the latencies of computing neighbouring vectors' variances overlap.
      Noise::Variance variances[kTileVectors];
      for (Index v = 0; v < (noise_outputs ? seen.vectors : 1); ++v)
        variances[v] = noise_.variance(target, level, noise_outputs ? (*noise_outputs)[v] : Vec{});
      Vec on_level{};
      for (Index v = 0; v < seen.vectors; ++v) {
        const Noise::Variance& variance = variances[noise_outputs ? v : 0];
        const Term term = Terms::at(seen, target, v, outputs[target][v],
                                    variance.value + seen.known_variances[target][v]);
        const Vec on_noise = seen.weighted(target, v, term.on_variance * variance.on_level);
        total += seen.weighted(target, v, term.log_density);
        outputs[target][v] = seen.weighted(target, v, term.on_function);
        on_level += on_noise;
        if (noise_outputs)
          (*noise_outputs)[v] = on_noise * variance.output_share;
      }
      if (noise_.has_level)
        gradient[target] += on_level;
    }
    return total;
  }

private:
  Noise noise_;
};

} // namespace credent
