// A chain's whole state. credent._inference.engines.chain says what each field means.
#pragma once

#include <map>
#include <string>

#include "dynamics.hpp"
#include "random.hpp"

namespace credent {

struct Tuning {
  Vector scale;
  std::vector<Axes> axes;
  double step_size, n_steps;
  bool jitter;
  int max_depth;
  double memory_steps, energy_limit;
  Index gradient_samples;
  bool mini_batch;

  Index whole_steps() const { return std::llround(std::ceil(n_steps)); }
};

struct Chain {
  Point point;
  Vector velocity;
  Random random;
  Tuning tuning;
  std::map<std::string, double> notes;
  Vector moments;
  std::size_t batch;
  Vector gradient_samples; // MCLMC fills its rows at even intervals through a transition

  bool samples_at(Index step, Index steps) const {
    return step * tuning.gradient_samples / steps < (step + 1) * tuning.gradient_samples / steps;
  }

  // Records the gradient in the rows of `gradient_samples` that are due at this step.
  void sample_gradient(Index step, Index steps, double factor = 1) {
    const Index count = tuning.gradient_samples, dim = std::ssize(velocity);
    for (Index row = step * count / steps; row < (step + 1) * count / steps; ++row)
      for (Index i = 0; i < dim; ++i)
        gradient_samples[row * dim + i] = factor * point.gradient[i];
  }
};

struct Outcome {
  double acceptance, divergences, energy_error, gradients = 0;
};

} // namespace credent
