// Langevin dynamics on gradients from mini-batches (Chen et al., arXiv 1402.4102). The velocity is
// in MCLMC's units, so that either can take over from the other.
#pragma once

#include "transitions.hpp"

namespace credent {

// An estimated energy is too noisy to judge a step by. So the size of the velocity update (kick)
// replaces the energy error, and `energy_limit` caps it.
struct MiniBatchLangevin {
  static constexpr Index kRefreshInterval = 4;

  Outcome operator()(Landscape& landscape, Chain& chain, const Tuning& tuning) const {
    const Index steps = tuning.whole_steps();
    // In equilibrium, a mini-batch's gradient has this many times the sd of the full gradient.
    const double scatter = std::sqrt(landscape.batches());
    const double push = tuning.step_size / static_cast<double>(chain.velocity.size());
    double squared_kicks = 0, logps = 0;
    const Point start = chain.point;
    Point& point = chain.point;
    for (Index step = 0; step < steps; ++step) {
      if (step % kRefreshInterval == 0)
        refresh(chain, std::min(kRefreshInterval, steps - step) / tuning.memory_steps);
      // The batches are taken in order, since their errors then cancel over each pass.
      landscape.estimate(point, chain.batch++);
      landscape.find_force(point);
      if (!point.is_finite()) {
        point = start;
        draw_velocity<Microcanonical>(chain);
        return {0, 1, 0};
      }
      const double kick = push * std::sqrt(point.squared_force);
      const double brake = kick > tuning.energy_limit ? tuning.energy_limit / kick : 1;
      chain.sample_gradient(step, steps, 1 / scatter);
      add_scaled(chain.velocity, brake * push, point.force);
      landscape.drift(point, chain.velocity, tuning.step_size);
      squared_kicks += brake * kick * brake * kick;
      logps += point.logp;
    }
    point.logp = logps / static_cast<double>(steps);
    return {1, 0, std::sqrt(squared_kicks / static_cast<double>(steps))};
  }

  // Refresh with random signs, whose sum is soon normal. Normal draws would cost as much as the
  // gradient.
  static void refresh(Chain& chain, double memory_times) {
    Vector& velocity = chain.velocity;
    const double kept = std::exp(-memory_times);
    const double size = std::sqrt((1 - kept * kept) / static_cast<double>(velocity.size()));
    for (std::size_t first = 0; first < velocity.size(); first += 64) {
      const std::uint64_t signs = chain.random.next();
      for (std::size_t bit = 0; bit < std::min<std::size_t>(64, velocity.size() - first); ++bit)
        velocity[first + bit] =
            kept * velocity[first + bit] +
            std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | signs >> bit << 63);
    }
  }
};

} // namespace credent
