// MCLMC on gradients from mini-batches (after arXiv 2602.06500). At unit speed their noise only
// turns the velocity, as the refreshment does.
#pragma once

#include "transitions.hpp"

namespace credent {

// An estimated energy is too noisy to judge a step by. So the angle by which a step turns the
// velocity stands in for its energy error, and `energy_limit` caps that.
struct MiniBatchLangevin {
  MicrocanonicalLangevin refresher;

  Outcome operator()(Landscape& landscape, Chain& chain, const Tuning& tuning) {
    const std::int64_t refresh_interval = std::llround(std::ceil(tuning.memory_steps / 4));
    const std::int64_t steps = std::llround(std::ceil(tuning.n_steps));
    const std::int64_t dim = std::ssize(chain.velocity),
                       n_samples = std::ssize(chain.gradient_samples) / dim;
    // A batch's gradient scatters this many times as widely as a whole one does in equilibrium.
    const double scatter = std::sqrt(landscape.batches());
    double squared_turns = 0, logps = 0, kept = 0;
    Point point = chain.point;
    for (std::int64_t step = 0; step < steps; ++step) {
      if (step % refresh_interval == 0)
        refresher.refresh(chain, static_cast<double>(std::min(refresh_interval, steps - step)) /
                                     tuning.memory_steps);
      landscape.estimate(point, chain.random.uniform());
      landscape.find_force(point);
      if (!point.is_finite()) {
        point = chain.point;
        draw_velocity<Microcanonical>(chain);
        continue;
      }
      for (std::int64_t row = step * n_samples / steps; row < (step + 1) * n_samples / steps; ++row)
        add_scaled(chain.gradient_samples.subspan(row * dim, dim), 1 / scatter, point.gradient);
      const double turn =
          tuning.step_size * std::sqrt(point.squared_force) / static_cast<double>(dim - 1);
      const double brake = turn > tuning.energy_limit ? tuning.energy_limit / turn : 1;
      Microcanonical::kick(chain.velocity, point, brake * tuning.step_size);
      landscape.drift(point, chain.velocity, brake * tuning.step_size);
      squared_turns += brake * turn * brake * turn;
      logps += point.logp;
      ++kept;
    }
    if (kept > 0) {
      chain.point = point;
      chain.point.logp = logps / kept;
    }
    const auto total = static_cast<double>(steps);
    return {kept / total, total - kept, std::sqrt(squared_turns / std::max(kept, 1.0))};
  }
};

} // namespace credent
