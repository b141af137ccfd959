// Adam (Kingma and Ba, arXiv 1412.6980) on mini-batches. It samples nothing: on large data it
// opens warm-up, since it takes hundreds of steps downhill for the price of one full gradient.
#pragma once

#include "transitions.hpp"

namespace credent {

// `n_steps` counts passes over the data, or with `mini_batch` its batches. The metric sets each
// coordinate's share of the rate.
struct Descent {
  static constexpr double kMeanDecay = 0.9, kSquareDecay = 0.99, kRampSteps = 20;

  Outcome operator()(Landscape& landscape, Chain& chain, const Tuning& tuning) const {
    const std::size_t dim = chain.velocity.size();
    Point point = chain.point;
    Vector mean(dim), square(dim), direction(dim);
    const double steps = tuning.n_steps * (tuning.mini_batch ? 1 : landscape.batches());
    for (double step = 1; step <= steps; ++step) {
      landscape.estimate(point, chain.random.uniform());
      for (std::size_t i = 0; i < dim; ++i) {
        const double gradient = point.gradient[i];
        mean[i] += (1 - kMeanDecay) * (gradient - mean[i]);
        square[i] += (1 - kSquareDecay) * (gradient * gradient - square[i]);
        direction[i] =
            static_cast<float>(mean[i]) / std::sqrt(static_cast<float>(square[i]) + 1e-12f);
      }
      // The moments begin anew in each block, so the rate ramps up while they fill.
      const double ramp =
          std::min(1.0, step / kRampSteps) * std::sqrt(1 - std::pow(kSquareDecay, step));
      landscape.drift(point, direction, ramp * tuning.step_size);
    }
    if (tuning.mini_batch) {
      landscape.estimate(point, chain.random.uniform());
      landscape.find_force(point);
    } else {
      landscape.evaluate(point);
    }
    if (!point.is_finite())
      return {0, 1, 0};
    chain.point = point;
    return {1, 0, 0};
  }
};

} // namespace credent
