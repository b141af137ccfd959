// Each transition moves a chain by one iteration. Tuning happens outside, in Python.
#pragma once

#include <concepts>

#include "dynamics.hpp"
#include "random.hpp"

namespace credent {

// See credent._engines.chain.Tuning.
struct Tuning {
  double step_size, n_steps;
  bool jitter;
  int max_depth;
  double memory_steps, energy_limit;
  bool mini_batch;
};

struct Chain {
  Point point;
  Vector velocity;
  Random random;
  std::span<double> gradient_samples; // MCLMC fills its rows at even intervals through an iteration
};

struct Outcome {
  double acceptance, divergences, energy_error;
};

template <class T>
concept Transition =
    requires(T transition, Landscape& landscape, Chain& chain, const Tuning& tuning) {
      { transition(landscape, chain, tuning) } -> std::same_as<Outcome>;
    };

inline double acceptance_of(double energy_error) { return std::exp(-std::max(0.0, energy_error)); }

inline void metropolis(Chain& chain, Point& proposal, double energy_error) {
  if (chain.random.uniform() < acceptance_of(energy_error))
    std::swap(chain.point, proposal);
}

template <class Dynamics> void draw_velocity(Chain& chain) {
  chain.random.fill_normal(chain.velocity);
  if constexpr (Dynamics::kUnitSpeed)
    normalise(chain.velocity);
}

struct RandomWalk {
  Point proposal;

  Outcome operator()(Landscape& landscape, Chain& chain, const Tuning& tuning) {
    chain.random.fill_normal(chain.velocity);
    proposal = chain.point;
    landscape.move(proposal, chain.velocity, tuning.step_size, proposal);
    const bool finite = std::isfinite(proposal.logp);
    const double error = finite ? chain.point.logp - proposal.logp : kInfinity;
    metropolis(chain, proposal, error);
    return {acceptance_of(error), finite ? 0.0 : 1.0, error};
  }
};

// A fresh velocity, a trajectory and an accept test: HMC or MAMS, according to the dynamics.
template <class Dynamics> struct AdjustedTrajectory {
  Point proposal;

  Outcome operator()(Landscape& landscape, Chain& chain, const Tuning& tuning) {
    const double steps =
        tuning.jitter ? 2 * tuning.n_steps * chain.random.uniform() : tuning.n_steps;
    draw_velocity<Dynamics>(chain);
    proposal = chain.point;
    double error = 0;
    for (double step = 0; step < steps; ++step) {
      error += leapfrog<Dynamics>(landscape, proposal, chain.velocity, tuning.step_size, proposal);
      if (error > tuning.energy_limit)
        return {0, 1, error};
    }
    metropolis(chain, proposal, error);
    return {acceptance_of(error), 0, error};
  }
};

// MCLMC. The acceptance is the share of steps not undone, and the energy error their RMS.
// In a stiff spot every full step would be undone, so a large error brakes the next few steps. One
// that is not finite met a wall, where braking would only make the chain linger.
struct MicrocanonicalLangevin {
  Point next;
  Vector noise;

  Outcome operator()(Landscape& landscape, Chain& chain, const Tuning& tuning) {
    // Normal numbers cost as much as a small gradient, and a few refreshes per memory time do.
    const std::int64_t refresh_interval = std::llround(std::ceil(tuning.memory_steps / 4));
    const std::int64_t steps = std::llround(std::ceil(tuning.n_steps));
    double squared_errors = 0, kept = 0, brake = 1;
    next = chain.point;
    const std::int64_t dim = std::ssize(chain.velocity),
                       n_samples = std::ssize(chain.gradient_samples) / dim;
    for (std::int64_t step = 0; step < steps; ++step) {
      if (step % refresh_interval == 0)
        refresh(chain, static_cast<double>(std::min(refresh_interval, steps - step)) /
                           tuning.memory_steps);
      const double error = leapfrog<Microcanonical>(landscape, chain.point, chain.velocity,
                                                    brake * tuning.step_size, next);
      if (std::abs(error) <= tuning.energy_limit) {
        std::swap(chain.point, next);
        squared_errors += error * error;
        ++kept;
        brake = std::min(1.0, brake * (std::abs(error) > tuning.energy_limit / 10 ? 0.85 : 1.02));
      } else {
        if (std::isfinite(error))
          brake /= 2;
        draw_velocity<Microcanonical>(chain);
      }
      for (std::int64_t row = step * n_samples / steps; row < (step + 1) * n_samples / steps; ++row)
        std::ranges::copy(chain.point.gradient, &chain.gradient_samples[row * dim]);
    }
    const auto total = static_cast<double>(steps);
    return {kept / total, total - kept, std::sqrt(squared_errors / std::max(kept, 1.0))};
  }

  void refresh(Chain& chain, double memory_times) {
    noise.resize(chain.velocity.size());
    chain.random.fill_normal(noise);
    add_scaled(chain.velocity,
               std::sqrt(std::expm1(2 * memory_times) / static_cast<double>(noise.size())), noise);
    normalise(chain.velocity);
  }
};

} // namespace credent
