// Each transition moves a chain by one iteration.
#pragma once

#include <concepts>

#include "chain.hpp"

namespace credent {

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

// Decides which of MCLMC's steps are kept. Where the curvature is high every full step would be
// undone, so a large energy error shortens the next few. An error that is not finite means the edge
// of the support, where shorter steps would only keep the chain there.
struct Guard {
  double brake = 1, steps = 0, kept = 0, squared_errors = 0;

  bool keeps(double error, double limit) {
    ++steps;
    if (!(std::abs(error) <= limit)) {
      brake /= std::isfinite(error) ? 2 : 1;
      return false;
    }
    ++kept;
    squared_errors += error * error;
    brake = std::min(1.0, brake * (std::abs(error) > limit / 10 ? 0.85 : 1.02));
    return true;
  }

  // The acceptance is the share of steps not undone, and the energy error their RMS.
  Outcome outcome() const {
    return {kept / steps, steps - kept, std::sqrt(squared_errors / std::max(kept, 1.0)), steps};
  }
};

// MCLMC.
struct MicrocanonicalLangevin {
  Point next;
  std::vector<float> noise;

  Outcome operator()(Landscape& landscape, Chain& chain, const Tuning& tuning) {
    const Index steps = tuning.whole_steps(), interval = refresh_interval(tuning);
    Guard guard;
    next = chain.point;
    for (Index step = 0; step < steps; ++step) {
      if (step % interval == 0)
        refresh(chain, std::min(interval, steps - step));
      const double error = leapfrog<Microcanonical>(landscape, chain.point, chain.velocity,
                                                    guard.brake * tuning.step_size, next);
      if (guard.keeps(error, tuning.energy_limit))
        std::swap(chain.point, next);
      else
        draw_velocity<Microcanonical>(chain);
      chain.sample_gradient(step, steps);
    }
    return guard.outcome();
  }

  // Normal draws are not free, and a few refreshes per memory time suffice.
  static Index refresh_interval(const Tuning& tuning) {
    return std::llround(std::ceil(tuning.memory_steps / 4));
  }

  // The sd of the noise that these steps add to each coordinate of the velocity.
  static double noise_sd(const Chain& chain, Index steps) {
    const double growth = std::expm1(2 * static_cast<double>(steps) / chain.tuning.memory_steps);
    return std::sqrt(growth / static_cast<double>(chain.velocity.size()));
  }

  // Pair i goes to coordinates i and pairs + i, as in LaneLangevin.
  void refresh(Chain& chain, Index steps) {
    const Index dim = std::ssize(chain.velocity), pairs = (dim + 1) / 2,
                padded = vectors_for(pairs) * kLanes;
    noise.resize(2 * padded);
    NormalPairs normals;
    Random random = chain.random; // a copy stays in registers
    for (Index first = 0; first < pairs; first += kLanes) {
      for (Index lane = 0; lane < std::min<Index>(kLanes, pairs - first); ++lane)
        normals.draw(lane, random);
      const auto [one, other] = normals.values();
      store(&noise[first], one);
      store(&noise[padded + first], other);
    }
    chain.random = random;
    const double sd = noise_sd(chain, steps);
    for (Index i = 0; i < pairs; ++i)
      chain.velocity[i] += sd * noise[i];
    for (Index i = pairs; i < dim; ++i)
      chain.velocity[i] += sd * noise[padded - pairs + i];
    normalise(chain.velocity);
  }
};

} // namespace credent
