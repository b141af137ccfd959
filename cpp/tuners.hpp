// The updates that warm-up makes after each block of steps. credent._inference.sampling.tuning
// chooses their parameters.
#pragma once

#include "chain.hpp"
#include "curvature.hpp"

namespace credent {

// An improper density would otherwise run the step to overflow.
inline constexpr double kLogStepRange = 200;

// The energy error beyond which an MCLMC step is undone, when the typical error is `target`.
inline double energy_limit(double target) { return 10 + 20 * target; }

// Sets the step whose RMS energy error is `target`, judged by about `memory` recent blocks.
// Leapfrog's squared error grows as the step's sixth power, so blocks of any step can be averaged.
inline void match_energy_error(Chain& chain, const Outcome& outcome, double target, double memory) {
  double& step_size = chain.tuning.step_size;
  double load = std::min(std::pow(outcome.energy_error / target, 2), 100.0);
  // Undone steps report no error, so they must count against the step in another way.
  if (outcome.divergences)
    load = std::max(load, 4 / std::pow(std::max(outcome.acceptance, 0.01), 6));
  const double weight = 1 / std::min(++chain.notes["count"], memory);
  load = std::min(std::lerp(chain.notes["load"], load, weight), std::pow(4, 6));
  const double largest = outcome.divergences || step_size > std::exp(kLogStepRange) ? 1 : 1.3;
  const double factor = std::min(std::pow(std::max(load, 1e-9), -1.0 / 6), largest);
  chain.notes["load"] = load * std::pow(factor, 6);
  step_size = std::max(step_size * factor, std::exp(-kLogStepRange));
}

// A tuner is stateless: its running statistics live in the chain.
class Tuner {
public:
  virtual ~Tuner() = default;
  // The number of blocks in an iteration. More blocks adapt sooner.
  virtual Index blocks() const { return 1; }
  // Adapts to a block, given the number of blocks done. Returns true if it changed the metric.
  virtual bool update(Chain&, const Outcome&, Index /*done*/) const { return false; }
};

// Dual averaging (Hoffman and Gelman, arXiv 1111.4246). The chain's note "average" holds the log
// of the final step size.
struct AcceptanceTuner final : Tuner {
  double target;
  Index bold_until;
  bool forgives_walls; // a wall ends a long trajectory at any step size, so it counts mildly

  AcceptanceTuner(double target, Index bold_until, bool forgives_walls)
      : target(target), bold_until(bold_until), forgives_walls(forgives_walls) {}

  bool update(Chain& chain, const Outcome& outcome, Index done) const override {
    auto& notes = chain.notes;
    const double centre =
        notes.try_emplace("centre", std::log(chain.tuning.step_size)).first->second;
    const double count = ++notes["count"];
    const double shortfall = notes["shortfall"] +=
        forgives_walls && std::isinf(outcome.energy_error) ? 0.2 : target - outcome.acceptance;
    // Large early updates find the step size's scale; later they would only bias its average low.
    const double gain = done <= bold_until ? 20 : 6;
    const double log_step = std::clamp(centre - gain * std::sqrt(count) * shortfall / (count + 10),
                                       -kLogStepRange, kLogStepRange);
    notes["average"] = std::lerp(notes["average"], log_step, std::pow(count, -0.75));
    chain.tuning.step_size = std::exp(log_step);
    return false;
  }
};

struct EnergyTuner final : Tuner {
  double target;

  explicit EnergyTuner(double target) : target(target) {}

  bool update(Chain& chain, const Outcome& outcome, Index) const override {
    match_energy_error(chain, outcome, target, 50);
    return false;
  }
};

// One phase of a network's warm-up. Its curvature changes by orders of magnitude on the way from a
// random start, so the step and the metric follow the latest few blocks.
struct PhaseTuner final : Tuner {
  Index n_blocks = 1, first_block = 0, last_block = 1;
  // The target energy error, or on mini-batches the size of the kick. Over the share `cooling` of
  // the phase, the target falls to this from `boost` times as much.
  double target = 1, boost = 1, cooling = 0;
  bool tunes_step = false, tunes_metric = false;
  double prior_precision = 1;
  Index n_moving = 0; // until the phase ends, later coordinates stay where they are

  Index blocks() const override { return n_blocks; }

  bool update(Chain& chain, const Outcome& outcome, Index done) const override {
    const double progress = static_cast<double>(done - first_block) / (last_block - first_block);
    const double heat = progress < cooling ? 1 - progress / cooling : 0;
    Tuning& tuning = chain.tuning;
    if (tuning.mini_batch) {
      const double kick = target * std::sqrt(std::lerp(1.0, boost * boost, heat));
      tuning.energy_limit = 3 * kick;
      tuning.step_size *=
          outcome.divergences ? 0.5 : std::min(std::sqrt(kick / outcome.energy_error), 1.5);
    } else {
      // Below the rounding of a float32 density, no step is small enough.
      const double error = target * std::pow(boost, heat) + 1e-6 * std::abs(chain.point.logp);
      tuning.energy_limit = energy_limit(error);
      if (tunes_step)
        match_energy_error(chain, outcome, error, heat > 0 ? 4 : 16);
    }
    if (!tunes_metric || chain.gradient_samples.empty())
      return false;
    const std::size_t dim = chain.velocity.size();
    double& samples = chain.notes["samples"];
    for (std::size_t first = 0; first < chain.gradient_samples.size(); first += dim)
      add_moments(chain.moments, tuning.axes, View(chain.gradient_samples).subspan(first, dim),
                  1 / std::min(1 + samples++ / 6, kLongestMemory));
    double& due = chain.notes["next_metric"];
    if (samples < due && done < last_block)
      return false;
    const double squared_force = renew_metric(chain, done < last_block ? n_moving : dim);
    // A new metric changes the step's units. This step turns the velocity by a few hundredths of a
    // radian.
    if (due == 0 && tunes_step)
      tuning.step_size = (tuning.mini_batch ? 0.01 : 0.05) * dim / std::sqrt(squared_force);
    due = std::min(1.3 * samples + 2, samples + kLongestMemory);
    return true;
  }

private:
  static constexpr double kLongestMemory = 64; // gradients
  // An exponent of ½ would invert the curvature, and overstep where the curvature changes.
  static constexpr float kMetricPower = 0.3f;

  // Returns the expected squared force under the new metric.
  double renew_metric(Chain& chain, std::size_t n_free) const {
    Tuning& tuning = chain.tuning;
    const std::size_t dim = chain.velocity.size();
    Metric earlier(tuning.scale, tuning.axes, dim);
    const Vector of_data = curvatures(chain.moments, tuning.axes);
    double squared_force = 0;
    tuning.scale.resize(dim);
    std::vector<float> curvature(vectors_for(dim) * kLanes, 1.0f), scale(curvature);
    for (std::size_t i = 0; i < dim; ++i)
      curvature[i] = static_cast<float>(std::min(of_data[i], 1e30) + prior_precision);
    for (std::size_t i = 0; i < dim; i += kLanes)
      store(&scale[i], exp(-kMetricPower * log(load<Vec>(&curvature[i]))));
    for (std::size_t i = 0; i < dim; ++i) {
      tuning.scale[i] = i < n_free ? scale[i] : 0;
      squared_force += curvature[i] * scale[i] * scale[i];
    }
    Metric(tuning.scale, tuning.axes, dim).carry_over(chain.velocity, earlier);
    return squared_force;
  }
};

} // namespace credent
